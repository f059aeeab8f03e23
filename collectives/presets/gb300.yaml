# Collectives on gb300, fitted by weft calibrate
# Source: sweeps.csv (80 rows)
# Source: tables/gb300_nccl.csv (336 rows)
# Source: tables/gb300_trtllm.csv (46 rows)
# Source: tables/gb300_vllm.csv (46 rows)
# Mean absolute error: 3.9%, or 4.3% cross-validated
# The data cannot determine these, which are left alone: ll128_rate, nvls_latency, trtllm.barrier,
#   trtllm.handover, trtllm.one_shot_limit_8, trtllm.two_shot_limit_8, vllm.peer,
#   vllm.one_shot_limit_8, vllm.two_shot_limit_8.
# The tables are from ai-dynamo/aiconfigurator (Apache-2.0); docs/accuracy.md credits the sweeps.
version: 1
collectives:
  profile:
    generation: blackwell
    channels: 32
    nvls_channels: 24
    launch: 7.128us  # to start and end a call
    channel_start: 0.1816us  # more for each doubling of the channels
    simple_setup: 4.611us  # more under the Simple protocol
    ll_hop: 1.212us  # from one GPU to the next, under LL
    ll128_hop: 3.416us  # the same under LL128
    simple_hop: 4.532us  # the same for one slice under Simple, with its fence
    ll_rate: 11.05GB/s  # what one channel forwards, under LL
    ll128_rate: 22GB/s  # not fitted: the same under LL128
    simple_rate: 32.19GB/s  # the same under Simple
    copy_rate: 37.64GB/s  # what one channel copies out of its FIFO
    tree_rate: 10.87GB/s  # what one channel of a tree reduces and broadcasts
    connection_rate: 23.86GB/s  # what one channel sends to a NIC
    nvlink_efficiency: 0.7839  # share of NVLink's nominal rate
    drift: 2.232us  # the last channel ends sqrt(drift x time) after the mean
    nvls_latency: 8us  # not fitted: to set up NVLS, and go to the NVSwitch and back
    nvls_step: 0.9346us  # for each chunk through the NVSwitch
    nvls_rate: 23.48GB/s  # what one NVLS channel moves
    p2p_setup: 2.933us  # to start sends and receives under Simple
    p2p_peer: 0.5314us  # for each peer of an all-to-all
    p2p_ll_rate: 5.275GB/s  # what one channel sends and receives, under LL
    p2p_rate: 22.23GB/s  # the same under Simple
    p2p_efficiency: 0.7148  # share of NVLink's rate in an all-to-all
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
      launch: 4.053us  # to start and end a kernel, in a CUDA graph
      peer: 0.1734us  # more for each peer
      barrier: 4us  # not fitted: before each of two-shot's phases
      handover: 2us  # not fitted: more for an all-reduce that is left to NCCL
      block_rate: 18.25GB/s  # what one thread block sums
      one_shot_efficiency: 0.6966  # share of NVLink's nominal rate
      two_shot_efficiency: 0.6102  # the same for two-shot
      one_shot_limit_2: 8MiB  # the largest one-shot on 2 GPUs
      one_shot_limit_4: 16MiB  # the largest one-shot on 3 or 4
      one_shot_limit_8: 512KiB  # not fitted: the largest one-shot on 5 to 8
      two_shot_limit_2: 16MiB  # the largest two-shot on 2 GPUs
      two_shot_limit_4: 8MiB  # the largest two-shot on 3 or 4
      two_shot_limit_8: 4MiB  # not fitted: the largest two-shot on 5 to 8
    vllm:
      launch: 6.801us  # to start and end a kernel, in a CUDA graph
      peer: 0.1us  # not fitted: more for each peer
      barrier: 4.968us  # before each of two-shot's phases
      handover: 1.22us  # more for an all-reduce that is left to NCCL
      block_rate: 26.17GB/s  # what one thread block sums
      one_shot_efficiency: 0.1902  # share of NVLink's nominal rate
      two_shot_efficiency: 0.5553  # the same for two-shot
      one_shot_limit_2: 4MiB  # the largest one-shot on 2 GPUs
      one_shot_limit_4: 256KiB  # the largest one-shot on 3 or 4
      one_shot_limit_8: 128KiB  # not fitted: the largest one-shot on 5 to 8
      two_shot_limit_2: 0B  # the largest two-shot on 2 GPUs
      two_shot_limit_4: 32MiB  # the largest two-shot on 3 or 4
      two_shot_limit_8: 32MiB  # not fitted: the largest two-shot on 5 to 8
    calibrated:
      ranks: 128
      size: 16GiB
