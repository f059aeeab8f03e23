# VR200 NVL72 (projected): 18 nodes of 4 GPUs in one NVLink domain, 1600 Gb/s InfiniBand each
# Link rates are NVIDIA's nominal figures, in one direction. There is one NIC per GPU unless
# nics_per_node is set.
version: 1
cluster:
  projected: true  # announced, and not yet measured
  gpus_per_node: 4
  nodes_per_domain: 18
  nvlink_bandwidth: 1800GB/s  # announced
  nvls: true
  pcie_bandwidth: 256GB/s  # a Gen6 x16 link to each of a GPU's two NICs
  host_bandwidth: 450GB/s  # assumed: two GPUs share one Vera's 900 GB/s of NVLink-C2C
  nic_bandwidth: 1600Gb/s  # a GPU's two 800 Gb/s NICs, taken as one
  transport: infiniband
  fabric:
    kind: rail_optimized
    link_latency: 500ns  # assumed: a cable and the switch behind it
