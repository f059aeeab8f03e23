# MI325X platform: 8 GPUs in a full xGMI mesh, 400 Gb/s RoCE each
# Link rates are AMD's nominal figures, in one direction; the keys named nvlink describe xGMI. There
# is one NIC per GPU unless nics_per_node is set.
version: 1
cluster:
  gpus_per_node: 8
  nodes_per_domain: 1
  nvlink: mesh
  nvlink_bandwidth: 448GB/s  # a link of 64 GB/s to each of 7 peers
  nvls: false
  pcie_bandwidth: 64GB/s  # Gen5 x16
  host_bandwidth: 64GB/s  # the same PCIe link
  nic_bandwidth: 400Gb/s
  transport: roce
  fabric:
    kind: rail_optimized
    link_latency: 500ns  # assumed: a cable and the switch behind it
