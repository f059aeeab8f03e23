# HGX A100 80 GB: 8 GPUs on NVSwitch, 200 Gb/s InfiniBand each
# Link rates are NVIDIA's nominal figures, in one direction. There is one NIC per GPU unless
# nics_per_node is set.
version: 1
cluster:
  gpus_per_node: 8
  nodes_per_domain: 1
  nvlink_bandwidth: 300GB/s  # 12 links of 25 GB/s
  nvls: false
  pcie_bandwidth: 32GB/s  # Gen4 x16
  host_bandwidth: 32GB/s  # the same PCIe link
  nic_bandwidth: 200Gb/s
  transport: infiniband
  fabric:
    kind: rail_optimized
    link_latency: 500ns  # assumed: a cable and the switch behind it
