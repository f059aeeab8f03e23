# What NCCL achieves over each transport, whatever the GPUs
# RoCE runs the same proxy on the same NICs as InfiniBand. docs/accuracy.md credits the sweeps.
version: 1
collectives:
  profile:
    infiniband:
      latency: 5.771us  # fitted: more for a hop through the proxies and NICs
      flush: 1.643us  # fitted: more again under Simple
      message: 1.44us  # measured: NCCL's tuning.cc has 45.5 GB/s for a proxy's 64 KiB chunks
      peer: 3.652us  # fitted: to take up each remote peer of a send or an all-to-all
      ll_rate: 1.393GB/s  # fitted: at which an LL message passes through the host, at each hop
      efficiency: 0.986  # fitted: share of a NIC's nominal rate
      p2p_efficiency: 0.9017  # fitted: the same for sends and receives
      sharp_efficiency: 0.752  # fitted: the same when the switches reduce
    roce:
      like: infiniband
      latency: 9.677us  # fitted: more for a hop through the proxies and NICs
    efa:
      like: infiniband
      latency: 26.06us  # fitted: more for a hop through the proxies and NICs
      message: 4.769us  # fitted: a proxy's time for each message of any of its connections
      peer: 6us  # assumed: to take up each remote peer of a send or an all-to-all
      efficiency: 0.7667  # fitted: share of a NIC's nominal rate
      p2p_efficiency: 0.85  # assumed: the same for sends and receives
