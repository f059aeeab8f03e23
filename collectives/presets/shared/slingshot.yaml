# HPE Slingshot 11, under NCCL's plugin for libfabric
# The sweeps are of CSCS's Alps and Argonne's Polaris; docs/hardware.md credits them.
version: 1
collectives:
  profile:
    slingshot:
      like: infiniband
      latency: 5us  # assumed
      message: 4us  # assumed
      peer: 6us  # assumed
      ll_rate: 1.5GB/s  # assumed
      efficiency: 0.9  # assumed
      p2p_efficiency: 0.85  # assumed
