# Where the fit of PCIe starts. NCCL's tables have 0.4 us more for an LL hop than over NVLink, and
# two channels for a path of 20 GB/s.
version: 1
cluster: {}
collectives:
  profile:
    pcie: {latency: 0.4us, rate: 10GB/s}
