# Quad GH200, as on Alps: 4 GPUs in a full NVLink mesh, 200 Gb/s Slingshot each
# Link rates are NVIDIA's nominal figures, in one direction. There is one NIC per GPU unless
# nics_per_node is set.
version: 1
cluster:
  gpus_per_node: 4
  nodes_per_domain: 1
  nvlink: mesh
  nvlink_bandwidth: 450GB/s  # 6 links of 25 GB/s to each of 3 peers
  nvls: false
  pcie_bandwidth: 64GB/s  # Gen5 x16
  host_bandwidth: 450GB/s  # each GPU has a Grace to itself, over NVLink-C2C
  nic_bandwidth: 200Gb/s
  transport: slingshot
  fabric:
    kind: dragonfly
    link_latency: 350ns  # assumed: a cable and the switch behind it
