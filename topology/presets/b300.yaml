# HGX B300: 8 GPUs on NVSwitch, 800 Gb/s InfiniBand each
# Link rates are NVIDIA's nominal figures, in one direction. There is one NIC per GPU unless
# nics_per_node is set.
version: 1
cluster:
  gpus_per_node: 8
  nodes_per_domain: 1
  nvlink_bandwidth: 900GB/s  # 18 links of 50 GB/s
  nvls: true
  pcie_bandwidth: 128GB/s  # Gen6 x16
  host_bandwidth: 64GB/s  # assumed: the host's side of the PCIe switch is Gen5
  nic_bandwidth: 800Gb/s
  transport: infiniband
  fabric:
    kind: rail_optimized
    link_latency: 500ns  # assumed: a cable and the switch behind it
