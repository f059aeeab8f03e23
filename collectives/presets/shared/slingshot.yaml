# HPE Slingshot 11, under NCCL's plugin for libfabric
# The sweeps are of CSCS's Alps and Argonne's Polaris; docs/hardware.md credits them.
version: 1
collectives:
  profile:
    slingshot:
      like: infiniband
      latency: 4.234us  # fitted: more for a hop through the proxies and NICs
      ll_message: 1.35us  # assumed: as under Simple, since the same plugin gains nothing on EFA
      eager_limit: 4KiB  # measured: on Alps, times double once an LL message is larger
      rendezvous: 21.29us  # fitted: more for a hop of a larger one, which the receiver fetches
      peer: 10.11us  # fitted: to take up each remote peer of a send or an all-to-all
      ll_rate: 5.645GB/s  # fitted: at which an LL message passes through the host, at each hop
      efficiency: 0.9096  # fitted: share of a NIC's nominal rate
