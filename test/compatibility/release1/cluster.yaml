version: 1
cluster:
  preset: h100
  gpus_per_node: 4
  nics_per_node: 4
  nodes_per_domain: 1
  nic_bandwidth: 200Gb/s
  transport: roce
  fabric:
    kind: fat_tree
    ports_per_leaf: 4
    oversubscription: 2
    routing: ecmp
    queue_pairs: 2
    sharp: false
    link_latency: 600ns
  prices: {gpu: 25000, nic: 1500, switch: 30000, cable: 1200}
collectives:
  profile:
    launch: 5us
    roce: {latency: 8us, efficiency: 0.9}
    calibrated: {ranks: 16, size: 4GiB}
compute:
  memory: 94GiB
  sustained_clock: 0.8
