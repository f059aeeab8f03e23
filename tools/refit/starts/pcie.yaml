# Where the fit of PCIe starts: NCCL opens two channels for a path of 20 GB/s.
version: 1
cluster: {}
collectives:
  profile:
    pcie: {rate: 10GB/s}
