# TPU v5p (projected): one chip on each router of a three-dimensional torus
# Link rates are Google's, in one direction. A chip's six links are taken as one NIC.
version: 1
cluster:
  projected: true  # no run of it was measured
  gpus_per_node: 1
  nodes_per_domain: 1
  nvlink_bandwidth: 100GB/s  # matters only if a node is given several chips
  nvls: false
  pcie_bandwidth: 1000TB/s  # never the limit: the links start on the chip
  host_bandwidth: 16GB/s  # assumed
  nic_bandwidth: 600GB/s  # six links
  transport: infiniband  # stands for ICI, which is lossless too
  fabric:
    kind: torus
    dimension_count: 3
    wraps_from: 4  # only whole cubes of 4 x 4 x 4 have the links that close a row
    link_bandwidth: 100GB/s
    built_in_routers: true
    link_latency: 1us  # assumed: "How to Scale Your Model" gives this for a hop on TPUs
