# Collectives on a100, fitted by weft calibrate
# Source: sweeps.csv (114 rows)
# Source: tables/a100_nccl.csv (504 rows)
# Source: tables/a100_trtllm.csv (69 rows)
# Source: tables/a100_vllm.csv (69 rows)
# Mean absolute error: 5.5%, or 6.0% cross-validated
# The data cannot determine these, which are left alone: tree_rate, nvls_latency, nvls_step,
#   nvls_rate, trtllm-1.0.handover, vllm.handover.
# The tables are from ai-dynamo/aiconfigurator (Apache-2.0); docs/accuracy.md credits the sweeps.
version: 1
collectives:
  profile:
    generation: ampere
    channels: 24
    nvls_channels: 16
    launch: 8.142us  # to start and end a call
    channel_start: 0.9756us  # more for each doubling of the channels
    simple_setup: 14.25us  # more under the Simple protocol
    ll_hop: 0.9098us  # from one GPU to the next, under LL
    ll128_hop: 2.309us  # the same under LL128
    simple_hop: 5.711us  # the same for one slice under Simple, with its fence
    ll_rate: 9.791GB/s  # what one channel forwards, under LL
    ll128_rate: 7.978GB/s  # the same under LL128
    simple_rate: 26.93GB/s  # the same under Simple
    copy_rate: 17.07GB/s  # what one channel copies out of its FIFO
    tree_rate: 6GB/s  # not fitted: what one channel of a tree reduces and broadcasts
    connection_rate: 13.96GB/s  # what one channel sends to a NIC
    nvlink_efficiency: 0.7675  # share of NVLink's nominal rate
    drift: 8.674us  # the last channel ends sqrt(drift x time) after the mean
    nvls_latency: 15us  # not fitted: to set up NVLS, and go to the NVSwitch and back
    nvls_step: 0.4us  # not fitted: for each chunk through the NVSwitch
    nvls_rate: 18GB/s  # not fitted: what one NVLS channel moves
    p2p_setup: 0.3185us  # to start sends and receives under Simple
    p2p_peer: 0.1441us  # for each peer of an all-to-all
    p2p_ll_rate: 4.348GB/s  # what one channel sends and receives, under LL
    p2p_rate: 31.62GB/s  # the same under Simple
    p2p_efficiency: 0.7076  # share of NVLink's rate in an all-to-all
    tuner_ll_limit: 87.7GB/s  # the rate NCCL expects of LL in one node, which sets where it switches
    trtllm-1.0:
      launch: 3.323us  # to start and end a kernel, in a CUDA graph
      peer: 0.1632us  # more for each peer
      barrier: 13.83us  # before each of two-shot's phases
      handover: 2us  # not fitted: more for an all-reduce that is left to NCCL
      block_rate: 3.362GB/s  # what one thread block sums
      one_shot_efficiency: 0.5498  # share of NVLink's nominal rate
      two_shot_efficiency: 0.5823  # the same for two-shot
      one_shot_limit_2: 1MiB  # the largest one-shot on 2 GPUs
      one_shot_limit_4: 1MiB  # the largest one-shot on 3 or 4
      one_shot_limit_8: 1MiB  # the largest one-shot on 5 to 8
      two_shot_limit_2: 8MiB  # the largest two-shot on 2 GPUs
      two_shot_limit_4: 1MiB  # the largest two-shot on 3 or 4
      two_shot_limit_8: 4MiB  # the largest two-shot on 5 to 8
    trtllm:
      launch: 3.8us
      peer: 0.1us
      barrier: 4us
      handover: 2us
      block_rate: 5GB/s
      one_shot_efficiency: 0.7
      two_shot_efficiency: 0.7
      one_shot_limit_2: 4MiB
      one_shot_limit_4: 2MiB
      one_shot_limit_8: 512KiB
      two_shot_limit_2: 16MiB
      two_shot_limit_4: 8MiB
      two_shot_limit_8: 4MiB
    vllm:
      launch: 4.632us  # to start and end a kernel, in a CUDA graph
      peer: 0.1437us  # more for each peer
      barrier: 3.076us  # before each of two-shot's phases
      handover: 2us  # not fitted: more for an all-reduce that is left to NCCL
      block_rate: 10.41GB/s  # what one thread block sums
      one_shot_efficiency: 0.631  # share of NVLink's nominal rate
      two_shot_efficiency: 0.7292  # the same for two-shot
      one_shot_limit_2: 4MiB  # the largest one-shot on 2 GPUs
      one_shot_limit_4: 256KiB  # the largest one-shot on 3 or 4
      one_shot_limit_8: 256KiB  # the largest one-shot on 5 to 8
      two_shot_limit_2: 0B  # the largest two-shot on 2 GPUs
      two_shot_limit_4: 4MiB  # the largest two-shot on 3 or 4
      two_shot_limit_8: 4MiB  # the largest two-shot on 5 to 8
    calibrated:
      ranks: 16
      size: 8GiB
