# Collectives on h100, fitted by weft calibrate
# Source: sweeps.csv (348 rows)
# Source: tables/h100_nccl.csv (504 rows)
# Source: tables/h100_trtllm.csv (69 rows)
# Source: tables/h100_vllm.csv (69 rows)
# Mean absolute error: 6.9%, or 7.0% cross-validated
# The data cannot determine these, which are left alone: tree_rate, trtllm.handover, vllm.handover.
# The tables are from ai-dynamo/aiconfigurator (Apache-2.0); docs/accuracy.md credits the sweeps.
version: 1
collectives:
  profile:
    generation: hopper
    channels: 24
    nvls_channels: 16
    launch: 4.525us  # to start and end a call
    channel_start: 0.1811us  # more for each doubling of the channels
    simple_setup: 10.73us  # more under the Simple protocol
    ll_hop: 0.7575us  # from one GPU to the next, under LL
    ll128_hop: 2.38us  # the same under LL128
    simple_hop: 2.777us  # the same for one slice under Simple, with its fence
    ll_rate: 9.441GB/s  # what one channel forwards, under LL
    ll128_rate: 14.94GB/s  # the same under LL128
    simple_rate: 28.99GB/s  # the same under Simple
    copy_rate: 30.92GB/s  # what one channel copies out of its FIFO
    tree_rate: 10GB/s  # not fitted: what one channel of a tree reduces and broadcasts
    connection_rate: 21.55GB/s  # what one channel sends to a NIC
    nvlink_efficiency: 0.8335  # share of NVLink's nominal rate
    drift: 3.358us  # the last channel ends sqrt(drift x time) after the mean
    nvls_latency: 5.474us  # to set up NVLS, and go to the NVSwitch and back
    nvls_step: 0.3653us  # for each chunk through the NVSwitch
    nvls_rate: 17.99GB/s  # what one NVLS channel moves
    p2p_setup: 3.118us  # to start sends and receives under Simple
    p2p_peer: 0.2701us  # for each peer of an all-to-all
    p2p_ll_rate: 4.72GB/s  # what one channel sends and receives, under LL
    p2p_rate: 18.07GB/s  # the same under Simple
    p2p_efficiency: 0.7569  # share of NVLink's rate in an all-to-all
    tuner_ll_limit: 141GB/s  # the rate NCCL expects of LL in one node, which sets where it switches
    trtllm-1.0:
      launch: 3us
      peer: 0.07us
      barrier: 3.5us
      handover: 2us
      block_rate: 10GB/s
      one_shot_efficiency: 0.7
      two_shot_efficiency: 0.7
      one_shot_limit_2: 1MiB
      one_shot_limit_4: 1MiB
      one_shot_limit_8: 1MiB
      two_shot_limit_2: 8MiB
      two_shot_limit_4: 1MiB
      two_shot_limit_8: 1MiB
    trtllm:
      launch: 2.557us  # to start and end a kernel, in a CUDA graph
      peer: 0.08337us  # more for each peer
      barrier: 8.134us  # before each of two-shot's phases
      handover: 2us  # not fitted: more for an all-reduce that is left to NCCL
      block_rate: 18.71GB/s  # what one thread block sums
      one_shot_efficiency: 0.6885  # share of NVLink's nominal rate
      two_shot_efficiency: 0.6307  # the same for two-shot
      one_shot_limit_2: 4MiB  # the largest one-shot on 2 GPUs
      one_shot_limit_4: 2MiB  # the largest one-shot on 3 or 4
      one_shot_limit_8: 512KiB  # the largest one-shot on 5 to 8
      two_shot_limit_2: 16MiB  # the largest two-shot on 2 GPUs
      two_shot_limit_4: 8MiB  # the largest two-shot on 3 or 4
      two_shot_limit_8: 4MiB  # the largest two-shot on 5 to 8
    vllm:
      launch: 4.129us  # to start and end a kernel, in a CUDA graph
      peer: 0.07663us  # more for each peer
      barrier: 2.291us  # before each of two-shot's phases
      handover: 2us  # not fitted: more for an all-reduce that is left to NCCL
      block_rate: 22.98GB/s  # what one thread block sums
      one_shot_efficiency: 0.606  # share of NVLink's nominal rate
      two_shot_efficiency: 0.7667  # the same for two-shot
      one_shot_limit_2: 4MiB  # the largest one-shot on 2 GPUs
      one_shot_limit_4: 256KiB  # the largest one-shot on 3 or 4
      one_shot_limit_8: 128KiB  # the largest one-shot on 5 to 8
      two_shot_limit_2: 0B  # the largest two-shot on 2 GPUs
      two_shot_limit_4: 8MiB  # the largest two-shot on 3 or 4
      two_shot_limit_8: 16MiB  # the largest two-shot on 5 to 8
    calibrated:
      ranks: 80
      size: 16GiB
