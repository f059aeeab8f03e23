# Collectives on h200, fitted by weft calibrate
# Source: h200_allreduce.csv (69 rows)
# Source: sweeps.csv (24 rows)
# Source: tables/h200_nccl.csv (504 rows)
# Source: tables/h200_trtllm.csv (69 rows)
# Source: tables/h200_vllm.csv (69 rows)
# Mean absolute error: 4.5%, or 4.7% cross-validated
# The data cannot determine these, which are left alone: tree_rate, trtllm.handover, vllm.handover.
# The tables are from ai-dynamo/aiconfigurator (Apache-2.0); docs/accuracy.md credits the sweeps.
version: 1
collectives:
  profile:
    generation: hopper
    channels: 24
    nvls_channels: 16
    launch: 4.308us  # to start and end a call
    channel_start: 0.1316us  # more for each doubling of the channels
    simple_setup: 11.76us  # more under the Simple protocol
    ll_hop: 0.8332us  # from one GPU to the next, under LL
    ll128_hop: 2.672us  # the same under LL128
    simple_hop: 2.621us  # the same for one slice under Simple, with its fence
    ll_rate: 8.915GB/s  # what one channel forwards, under LL
    ll128_rate: 15.99GB/s  # the same under LL128
    simple_rate: 33.71GB/s  # the same under Simple
    copy_rate: 32.47GB/s  # what one channel copies out of its FIFO
    tree_rate: 10GB/s  # not fitted: what one channel of a tree reduces and broadcasts
    connection_rate: 22.73GB/s  # what one channel sends to a NIC
    nvlink_efficiency: 0.8281  # share of NVLink's nominal rate
    drift: 1.714us  # the last channel ends sqrt(drift x time) after the mean
    nvls_latency: 4.47us  # to set up NVLS, and go to the NVSwitch and back
    nvls_step: 0.3394us  # for each chunk through the NVSwitch
    nvls_rate: 18.46GB/s  # what one NVLS channel moves
    p2p_setup: 2.634us  # to start sends and receives under Simple
    p2p_peer: 0.4345us  # for each peer of an all-to-all
    p2p_ll_rate: 4.575GB/s  # what one channel sends and receives, under LL
    p2p_rate: 18.51GB/s  # the same under Simple
    p2p_efficiency: 0.7356  # share of NVLink's rate in an all-to-all
    tuner_ll_limit: 141GB/s  # the rate NCCL expects of LL in one node, which sets where it switches
    trtllm-1.0:
      launch: 2.855us  # to start and end a kernel, in a CUDA graph
      peer: 0.08597us  # more for each peer
      barrier: 2.888us  # before each of two-shot's phases
      handover: 2.095us  # more for an all-reduce that is left to NCCL
      block_rate: 11.97GB/s  # what one thread block sums
      one_shot_efficiency: 0.7004  # share of NVLink's nominal rate
      two_shot_efficiency: 0.625  # the same for two-shot
      one_shot_limit_2: 1MiB  # the largest one-shot on 2 GPUs
      one_shot_limit_4: 1MiB  # the largest one-shot on 3 or 4
      one_shot_limit_8: 1MiB  # the largest one-shot on 5 to 8
      two_shot_limit_2: 8MiB  # the largest two-shot on 2 GPUs
      two_shot_limit_4: 1MiB  # the largest two-shot on 3 or 4
      two_shot_limit_8: 1MiB  # the largest two-shot on 5 to 8
    trtllm:
      launch: 2.522us  # to start and end a kernel, in a CUDA graph
      peer: 0.08851us  # more for each peer
      barrier: 8.147us  # before each of two-shot's phases
      handover: 2us  # not fitted: more for an all-reduce that is left to NCCL
      block_rate: 21.55GB/s  # what one thread block sums
      one_shot_efficiency: 0.7142  # share of NVLink's nominal rate
      two_shot_efficiency: 0.7337  # the same for two-shot
      one_shot_limit_2: 4MiB  # the largest one-shot on 2 GPUs
      one_shot_limit_4: 2MiB  # the largest one-shot on 3 or 4
      one_shot_limit_8: 512KiB  # the largest one-shot on 5 to 8
      two_shot_limit_2: 16MiB  # the largest two-shot on 2 GPUs
      two_shot_limit_4: 8MiB  # the largest two-shot on 3 or 4
      two_shot_limit_8: 4MiB  # the largest two-shot on 5 to 8
    vllm:
      launch: 4.28us  # to start and end a kernel, in a CUDA graph
      peer: 0.05225us  # more for each peer
      barrier: 1.704us  # before each of two-shot's phases
      handover: 2us  # not fitted: more for an all-reduce that is left to NCCL
      block_rate: 29.87GB/s  # what one thread block sums
      one_shot_efficiency: 0.5551  # share of NVLink's nominal rate
      two_shot_efficiency: 0.6989  # the same for two-shot
      one_shot_limit_2: 64MiB  # the largest one-shot on 2 GPUs
      one_shot_limit_4: 256KiB  # the largest one-shot on 3 or 4
      one_shot_limit_8: 128KiB  # the largest one-shot on 5 to 8
      two_shot_limit_2: 32MiB  # the largest two-shot on 2 GPUs
      two_shot_limit_4: 32MiB  # the largest two-shot on 3 or 4
      two_shot_limit_8: 16MiB  # the largest two-shot on 5 to 8
    calibrated:
      ranks: 16
      size: 8GiB
