# L40S server: 8 cards on PCIe under two CPUs, no NVLink, 4 x 200 Gb/s RoCE
# Link rates are nominal, in one direction. Such servers differ widely; import your own node's
# topology if you have it.
version: 1
cluster:
  gpus_per_node: 8
  nodes_per_domain: 1
  nvlink: none
  nvlink_bandwidth: 32GB/s  # of no effect while nvlink is none
  nvls: false
  pcie_bandwidth: 32GB/s  # Gen4 x16
  host_bandwidth: 32GB/s  # the same PCIe link
  gpus_per_pcie_switch: 1  # assumed: each card has a port of the CPU to itself
  sockets: 2  # assumed
  nics_per_node: 4  # assumed
  nic_bandwidth: 200Gb/s
  transport: roce
  fabric:
    kind: fat_tree
    link_latency: 500ns  # assumed: a cable and the switch behind it
