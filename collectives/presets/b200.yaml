# Collectives on b200, fitted by weft calibrate
# Source: sweeps.csv (44 rows)
# Source: tables/b200_nccl.csv (504 rows)
# Source: tables/b200_trtllm.csv (69 rows)
# Source: tables/b200_vllm.csv (69 rows)
# Mean absolute error: 3.9%, or 4.5% cross-validated
# The data cannot determine these, which are left alone: ll128_hop, ll128_rate, trtllm.handover.
# The tables are from ai-dynamo/aiconfigurator (Apache-2.0); docs/accuracy.md credits the sweeps.
version: 1
collectives:
  profile:
    generation: blackwell
    channels: 32
    nvls_channels: 24
    launch: 7.557us  # to start and end a call
    channel_start: 0.09111us  # more for each doubling of the channels
    simple_setup: 4.906us  # more under the Simple protocol
    ll_hop: 1.183us  # from one GPU to the next, under LL
    ll128_hop: 2.5us  # not fitted: the same under LL128
    simple_hop: 4.669us  # the same for one slice under Simple, with its fence
    ll_rate: 10.47GB/s  # what one channel forwards, under LL
    ll128_rate: 22GB/s  # not fitted: the same under LL128
    simple_rate: 32.46GB/s  # the same under Simple
    copy_rate: 37.37GB/s  # what one channel copies out of its FIFO
    tree_rate: 11.13GB/s  # what one channel of a tree reduces and broadcasts
    connection_rate: 25.35GB/s  # what one channel sends to a NIC
    nvlink_efficiency: 0.7678  # share of NVLink's nominal rate
    drift: 2.122us  # the last channel ends sqrt(drift x time) after the mean
    nvls_latency: 3.698us  # to set up NVLS, and go to the NVSwitch and back
    nvls_step: 0.9453us  # for each chunk through the NVSwitch
    nvls_rate: 23.39GB/s  # what one NVLS channel moves
    p2p_setup: 3.567us  # to start sends and receives under Simple
    p2p_peer: 0.3209us  # for each peer of an all-to-all
    p2p_ll_rate: 6.515GB/s  # what one channel sends and receives, under LL
    p2p_rate: 20.8GB/s  # the same under Simple
    p2p_efficiency: 0.6727  # share of NVLink's rate in an all-to-all
    tuner_ll_limit: 282GB/s  # the rate NCCL expects of LL in one node, which sets where it switches
    trtllm-1.0:
      launch: 4.5us
      peer: 0.1us
      barrier: 4us
      handover: 2us
      block_rate: 10GB/s
      one_shot_efficiency: 0.65
      two_shot_efficiency: 0.65
      one_shot_limit_2: 1MiB
      one_shot_limit_4: 1MiB
      one_shot_limit_8: 1MiB
      two_shot_limit_2: 8MiB
      two_shot_limit_4: 1MiB
      two_shot_limit_8: 1MiB
    trtllm:
      launch: 4.498us  # to start and end a kernel, in a CUDA graph
      peer: 0.09858us  # more for each peer
      barrier: 4.423us  # before each of two-shot's phases
      handover: 2us  # not fitted: more for an all-reduce that is left to NCCL
      block_rate: 11.04GB/s  # what one thread block sums
      one_shot_efficiency: 0.749  # share of NVLink's nominal rate
      two_shot_efficiency: 0.4841  # the same for two-shot
      one_shot_limit_2: 8MiB  # the largest one-shot on 2 GPUs
      one_shot_limit_4: 2MiB  # the largest one-shot on 3 or 4
      one_shot_limit_8: 4MiB  # the largest one-shot on 5 to 8
      two_shot_limit_2: 16MiB  # the largest two-shot on 2 GPUs
      two_shot_limit_4: 16MiB  # the largest two-shot on 3 or 4
      two_shot_limit_8: 64MiB  # the largest two-shot on 5 to 8
    vllm:
      launch: 6.542us  # to start and end a kernel, in a CUDA graph
      peer: 0.1021us  # more for each peer
      barrier: 4.326us  # before each of two-shot's phases
      handover: 3.362us  # more for an all-reduce that is left to NCCL
      block_rate: 17.7GB/s  # what one thread block sums
      one_shot_efficiency: 0.236  # share of NVLink's nominal rate
      two_shot_efficiency: 0.6342  # the same for two-shot
      one_shot_limit_2: 1MiB  # the largest one-shot on 2 GPUs
      one_shot_limit_4: 256KiB  # the largest one-shot on 3 or 4
      one_shot_limit_8: 512KiB  # the largest one-shot on 5 to 8
      two_shot_limit_2: 0B  # the largest two-shot on 2 GPUs
      two_shot_limit_4: 16MiB  # the largest two-shot on 3 or 4
      two_shot_limit_8: 128MiB  # the largest two-shot on 5 to 8
    calibrated:
      ranks: 32
      size: 32GiB
