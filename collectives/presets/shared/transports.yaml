# What NCCL achieves over each transport, whatever the GPUs
# RoCE runs the same proxy on the same NICs as InfiniBand. docs/accuracy.md credits the sweeps.
version: 1
collectives:
  profile:
    infiniband:
      latency: 5.916us  # fitted: more for a hop through the proxies and NICs
      flush: 5.6us  # measured: in NCCL's tuning.cc, Simple adds 9 us to this hop and 3.4 to NVLink's
      message: 1.44us  # measured: NCCL's tuning.cc has 45.5 GB/s for a proxy's 64 KiB chunks
      ll_message: 1us  # measured: what tuning.cc allows for posting one under LL and LL128
      peer: 3.615us  # fitted: to take up each remote peer of a send or an all-to-all
      ll_rate: 1.378GB/s  # fitted: at which an LL message passes through the host, at each hop
      efficiency: 0.9861  # fitted: share of a NIC's nominal rate
      p2p_efficiency: 0.9018  # fitted: the same for sends and receives
      sharp_efficiency: 0.752  # fitted: the same when the switches reduce
    roce:
      like: infiniband
      latency: 9.976us  # fitted: more for a hop through the proxies and NICs
    efa:
      like: infiniband
      latency: 25.41us  # fitted: more for a hop through the proxies and NICs
      message: 4.56us  # fitted: a proxy's time for each message under Simple
      ll_message: 5.309us  # fitted: the same under LL and LL128
      peer: 6us  # assumed: to take up each remote peer of a send or an all-to-all
      efficiency: 0.8485  # fitted: share of a NIC's nominal rate
      p2p_efficiency: 0.85  # assumed: the same for sends and receives
