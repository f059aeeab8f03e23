# For hand calculation: one GPU and one 50 GB/s NIC per node, no latency, no overheads
version: 1
cluster:
  gpus_per_node: 1
  nodes_per_domain: 1
  nvlink_bandwidth: 500GB/s  # matters only if a domain is given several GPUs
  nvls: false
  pcie_bandwidth: 1000TB/s  # never the limit
  host_bandwidth: 50GB/s
  nic_bandwidth: 50GB/s
  transport: infiniband
  fabric:
    kind: fat_tree
    link_latency: 0
