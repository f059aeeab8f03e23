# What NCCL achieves over each transport, whatever the GPUs
# RoCE runs the same proxy on the same NICs as InfiniBand. docs/accuracy.md credits the sweeps.
version: 1
collectives:
  profile:
    infiniband:
      latency: 6.186us  # fitted: more for a hop through the proxies and NICs
      flush: 9us  # measured: NCCL's tuning.cc has 14 us for a hop under Simple, and 5 us under LL
      message: 1.44us  # measured: NCCL's tuning.cc has 45.5 GB/s for a proxy's 64 KiB chunks
      ll_message: 0.48us  # measured: a third of that under LL and LL128, as tuning.cc has it
      peer: 3.546us  # fitted: to take up each remote peer of a send or an all-to-all
      ll_rate: 1.355GB/s  # fitted: at which an LL message passes through the host, at each hop
      efficiency: 0.9861  # fitted: share of a NIC's nominal rate
      p2p_efficiency: 0.9017  # fitted: the same for sends and receives
      sharp_efficiency: 0.7521  # fitted: the same when the switches reduce
    roce:
      like: infiniband
      latency: 9.946us  # fitted: more for a hop through the proxies and NICs
    efa:
      like: infiniband
      latency: 24.49us  # fitted: more for a hop through the proxies and NICs
      flush: 5us  # assumed: its sweeps cannot tell this from the latency
      message: 3.962us  # fitted: a proxy's time for each message under Simple
      ll_message: 5.606us  # fitted: the same under LL and LL128
      peer: 6us  # assumed: to take up each remote peer of a send or an all-to-all
      efficiency: 0.848  # fitted: share of a NIC's nominal rate
      p2p_efficiency: 0.85  # assumed: the same for sends and receives
