# GPUs that reach each other over PCIe
# The tables are from ai-dynamo/aiconfigurator (Apache-2.0).
version: 1
collectives:
  profile:
    pcie:
      latency: 0.4us  # measured: NCCL's tuning.cc has 1 us for an LL hop, and 0.6 over NVLink
      rate: 12.43GB/s  # fitted: what one channel moves
      socket_rate: unlimited  # assumed: a channel is no slower between sockets
      efficiency: 0.75  # measured: NCCL's source counts on 12 GB/s of a link of 16
