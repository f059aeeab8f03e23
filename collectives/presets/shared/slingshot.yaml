# HPE Slingshot 11, under NCCL's plugin for libfabric
# The sweeps are of CSCS's Alps and Argonne's Polaris; docs/hardware.md credits them.
version: 1
collectives:
  profile:
    slingshot:
      like: infiniband
      latency: 5.161us  # fitted: more for a hop through the proxies and NICs
      eager_limit: 4KiB  # measured: on Alps, times double once an LL message is larger
      peer: 10.04us  # fitted: to take up each remote peer of a send or an all-to-all
      ll_rate: 3.658GB/s  # fitted: at which an LL message passes through the host, at each hop
      efficiency: 0.7783  # fitted: share of a NIC's nominal rate
      p2p_efficiency: 0.4037  # fitted: the same for sends and receives
