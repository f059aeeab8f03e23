# Collectives on b300, fitted by weft calibrate
# Source: tables/b300_nccl.csv (504 rows)
# Source: tables/b300_trtllm.csv (69 rows)
# Source: tables/b300_vllm.csv (69 rows)
# Mean absolute error: 3.7%, or 4.1% cross-validated
# The data cannot determine these, which are left alone: ll128_hop, ll128_rate, tree_rate,
#   connection_rate, trtllm.handover.
# The tables are from ai-dynamo/aiconfigurator (Apache-2.0); docs/accuracy.md credits the sweeps.
version: 1
collectives:
  profile:
    generation: blackwell
    channels: 32
    nvls_channels: 24
    launch: 7.093us  # to start and end a call
    channel_start: 0.1768us  # more for each doubling of the channels
    simple_setup: 4.869us  # more under the Simple protocol
    ll_hop: 1.167us  # from one GPU to the next, under LL
    ll128_hop: 2.5us  # not fitted: the same under LL128
    simple_hop: 4.571us  # the same for one slice under Simple, with its fence
    ll_rate: 11.4GB/s  # what one channel forwards, under LL
    ll128_rate: 22GB/s  # not fitted: the same under LL128
    simple_rate: 32.77GB/s  # the same under Simple
    copy_rate: 38.84GB/s  # what one channel copies out of its FIFO
    tree_rate: 10.5GB/s  # not fitted: what one channel of a tree reduces and broadcasts
    connection_rate: 26GB/s  # not fitted: what one channel sends to a NIC
    nvlink_efficiency: 0.7724  # share of NVLink's nominal rate
    drift: 1.741us  # the last channel ends sqrt(drift x time) after the mean
    nvls_latency: 3.379us  # to set up NVLS, and go to the NVSwitch and back
    nvls_step: 0.8479us  # for each chunk through the NVSwitch
    nvls_rate: 22.56GB/s  # what one NVLS channel moves
    p2p_setup: 3.037us  # to start sends and receives under Simple
    p2p_peer: 0.3532us  # for each peer of an all-to-all
    p2p_ll_rate: 6.202GB/s  # what one channel sends and receives, under LL
    p2p_rate: 21.34GB/s  # the same under Simple
    p2p_efficiency: 0.6938  # share of NVLink's rate in an all-to-all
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
      launch: 4.189us  # to start and end a kernel, in a CUDA graph
      peer: 0.09357us  # more for each peer
      barrier: 1.738us  # before each of two-shot's phases
      handover: 2us  # not fitted: more for an all-reduce that is left to NCCL
      block_rate: 8.55GB/s  # what one thread block sums
      one_shot_efficiency: 0.7425  # share of NVLink's nominal rate
      two_shot_efficiency: 0.5507  # the same for two-shot
      one_shot_limit_2: 4MiB  # the largest one-shot on 2 GPUs
      one_shot_limit_4: 16MiB  # the largest one-shot on 3 or 4
      one_shot_limit_8: 4MiB  # the largest one-shot on 5 to 8
      two_shot_limit_2: 16MiB  # the largest two-shot on 2 GPUs
      two_shot_limit_4: 8MiB  # the largest two-shot on 3 or 4
      two_shot_limit_8: 4MiB  # the largest two-shot on 5 to 8
    vllm:
      launch: 6.54us  # to start and end a kernel, in a CUDA graph
      peer: 0.06009us  # more for each peer
      barrier: 8.22us  # before each of two-shot's phases
      handover: 1.258us  # more for an all-reduce that is left to NCCL
      block_rate: 14.09GB/s  # what one thread block sums
      one_shot_efficiency: 0.2961  # share of NVLink's nominal rate
      two_shot_efficiency: 0.754  # the same for two-shot
      one_shot_limit_2: 1MiB  # the largest one-shot on 2 GPUs
      one_shot_limit_4: 1MiB  # the largest one-shot on 3 or 4
      one_shot_limit_8: 128KiB  # the largest one-shot on 5 to 8
      two_shot_limit_2: 0B  # the largest two-shot on 2 GPUs
      two_shot_limit_4: 16MiB  # the largest two-shot on 3 or 4
      two_shot_limit_8: 64MiB  # the largest two-shot on 5 to 8
    calibrated:
      ranks: 8
      size: 1GiB
