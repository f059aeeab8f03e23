# Collectives on gb200, fitted by weft calibrate
# Source: sweeps.csv (71 rows)
# Source: tables/gb200_nccl.csv (336 rows)
# Source: tables/gb200_trtllm.csv (46 rows)
# Source: tables/gb200_vllm.csv (46 rows)
# Mean absolute error: 3.5%, or 4.1% cross-validated
# The data cannot determine these, which are left alone: ll128_rate, tree_rate, connection_rate,
#   trtllm.barrier, trtllm.handover, trtllm.one_shot_limit_8, trtllm.two_shot_limit_8,
#   vllm.handover, vllm.one_shot_limit_8, vllm.two_shot_limit_2, vllm.two_shot_limit_8.
# The tables are from ai-dynamo/aiconfigurator (Apache-2.0); docs/accuracy.md credits the sweeps.
version: 1
collectives:
  profile:
    generation: blackwell
    channels: 32
    nvls_channels: 24
    launch: 8.007us  # to start and end a call
    channel_start: 0.08293us  # more for each doubling of the channels
    simple_setup: 4.764us  # more under the Simple protocol
    ll_hop: 1.223us  # from one GPU to the next, under LL
    ll128_hop: 2.209us  # the same under LL128
    simple_hop: 4.757us  # the same for one slice under Simple, with its fence
    ll_rate: 10.8GB/s  # what one channel forwards, under LL
    ll128_rate: 22GB/s  # not fitted: the same under LL128
    simple_rate: 32.08GB/s  # the same under Simple
    copy_rate: 39.06GB/s  # what one channel copies out of its FIFO
    tree_rate: 10.5GB/s  # not fitted: what one channel of a tree reduces and broadcasts
    connection_rate: 26GB/s  # not fitted: what one channel sends to a NIC
    nvlink_efficiency: 0.7463  # share of NVLink's nominal rate
    drift: 1.387us  # the last channel ends sqrt(drift x time) after the mean
    nvls_latency: 4.894us  # to set up NVLS, and go to the NVSwitch and back
    nvls_step: 0.8422us  # for each chunk through the NVSwitch
    nvls_rate: 23.12GB/s  # what one NVLS channel moves
    p2p_setup: 3.112us  # to start sends and receives under Simple
    p2p_peer: 0.413us  # for each peer of an all-to-all
    p2p_ll_rate: 6.385GB/s  # what one channel sends and receives, under LL
    p2p_rate: 20.74GB/s  # the same under Simple
    p2p_efficiency: 0.6806  # share of NVLink's rate in an all-to-all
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
      launch: 3.553us  # to start and end a kernel, in a CUDA graph
      peer: 0.3086us  # more for each peer
      barrier: 4us  # not fitted: before each of two-shot's phases
      handover: 2us  # not fitted: more for an all-reduce that is left to NCCL
      block_rate: 11.31GB/s  # what one thread block sums
      one_shot_efficiency: 0.6539  # share of NVLink's nominal rate
      two_shot_efficiency: 0.5884  # the same for two-shot
      one_shot_limit_2: 8MiB  # the largest one-shot on 2 GPUs
      one_shot_limit_4: 16MiB  # the largest one-shot on 3 or 4
      one_shot_limit_8: 512KiB  # not fitted: the largest one-shot on 5 to 8
      two_shot_limit_2: 16MiB  # the largest two-shot on 2 GPUs
      two_shot_limit_4: 8MiB  # the largest two-shot on 3 or 4
      two_shot_limit_8: 4MiB  # not fitted: the largest two-shot on 5 to 8
    vllm:
      launch: 4.881us  # to start and end a kernel, in a CUDA graph
      peer: 0.04677us  # more for each peer
      barrier: 1.764us  # before each of two-shot's phases
      handover: 2us  # not fitted: more for an all-reduce that is left to NCCL
      block_rate: 16.56GB/s  # what one thread block sums
      one_shot_efficiency: 0.2199  # share of NVLink's nominal rate
      two_shot_efficiency: 0.4041  # the same for two-shot
      one_shot_limit_2: 1GiB  # the largest one-shot on 2 GPUs
      one_shot_limit_4: 256KiB  # the largest one-shot on 3 or 4
      one_shot_limit_8: 128KiB  # not fitted: the largest one-shot on 5 to 8
      two_shot_limit_2: 32MiB  # not fitted: the largest two-shot on 2 GPUs
      two_shot_limit_4: 16MiB  # the largest two-shot on 3 or 4
      two_shot_limit_8: 32MiB  # not fitted: the largest two-shot on 5 to 8
    calibrated:
      ranks: 128
      size: 32GiB
