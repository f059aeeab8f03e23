# Collectives on b200, fitted together with b300, gb200 and gb300
# The one-node tables are from ai-dynamo/aiconfigurator (Apache-2.0); docs/accuracy.md credits the
# sweeps. tools/refit/plan.yaml says how they are fitted.
version: 1
collectives:
  profile:
    generation: blackwell
    channels: 32  # measured: the thread blocks that NCCL opens in one NVLink domain
    nvls_channels: 24  # measured: the same for NVLS
    launch: 7.532us  # fitted: to start and end a call
    channel_start: 0.1106us  # fitted: more for each doubling of the channels
    simple_setup: 3.969us  # fitted: more under the Simple protocol
    ll_hop: 1.207us  # fitted: from one GPU to the next, under LL
    ll128_hop: 2.32us  # fitted: from one GPU to the next, under LL128
    simple_hop: 4.703us  # fitted: from one GPU to the next, for a slice under Simple
    ll_rate: 11.3GB/s  # fitted: what one channel forwards, under LL
    ll128_rate: 22GB/s  # assumed: what one channel forwards, under LL128
    simple_rate: 32.88GB/s  # fitted: what one channel forwards, under Simple
    copy_rate: 36.34GB/s  # fitted: what one channel copies out of its FIFO
    tree_rate: 11.13GB/s  # fitted: what one channel of a tree reduces and broadcasts
    fork_rate: 6GB/s  # measured: a quarter of a tree's limit for a path in NCCL's tuning.cc
    connection_rate: 24.76GB/s  # fitted: what one channel sends to a NIC
    nvlink_efficiency: 0.771  # fitted: share of NVLink's nominal rate
    ll128_efficiency: 1  # assumed: share of nvlink_efficiency in an LL128 ring's step
    drift: 1.589us  # fitted: the last channel ends sqrt(drift x time) after the mean
    nvls_latency: 3.364us  # fitted: to set up NVLS, and go to the NVSwitch and back
    nvls_step: 0.9758us  # fitted: for each chunk through the NVSwitch
    nvls_rate: 23.67GB/s  # fitted: what one NVLS channel moves
    p2p_setup: 3.126us  # fitted: to start sends and receives under Simple
    p2p_peer: 0.3775us  # fitted: for each peer of an all-to-all
    p2p_ll_rate: 6.625GB/s  # fitted: what one channel sends and receives, under LL
    p2p_rate: 20.75GB/s  # fitted: what one channel sends and receives, under Simple
    p2p_efficiency: 0.6692  # fitted: share of NVLink's rate in an all-to-all
    tuner_ll_limit: 282GB/s  # measured: what NCCL's tuning.cc expects of LL in one node
    trtllm:
      launch: 4.229us  # fitted: to start and end a kernel, in a CUDA graph
      peer: 0.1271us  # fitted: more for each peer
      barrier: 4us  # assumed: before each of two-shot's phases
      block_rate: 14.07GB/s  # fitted: what one thread block sums
      one_shot_efficiency: 0.7011  # fitted: share of NVLink's nominal rate in one-shot
      two_shot_efficiency: 0.6014  # fitted: share of NVLink's nominal rate in two-shot
      one_shot_limit_2: 8MiB  # fitted: the largest one-shot on 2 GPUs
      one_shot_limit_4: 16MiB  # fitted: the largest one-shot on 3 or 4
      one_shot_limit_8: 4MiB  # fitted: the largest one-shot on 5 to 8
      two_shot_limit_2: 16MiB  # fitted: the largest two-shot on 2 GPUs
      two_shot_limit_4: 8MiB  # fitted: the largest two-shot on 3 or 4
      two_shot_limit_8: 4MiB  # fitted: the largest two-shot on 5 to 8
    vllm:
      launch: 6.696us  # fitted: to start and end a kernel, in a CUDA graph
      peer: 0.04922us  # fitted: more for each peer
      barrier: 5.339us  # fitted: before each of two-shot's phases
      block_rate: 24.36GB/s  # fitted: what one thread block sums
      one_shot_efficiency: 0.2224  # fitted: share of NVLink's nominal rate in one-shot
      two_shot_efficiency: 0.5855  # fitted: share of NVLink's nominal rate in two-shot
      one_shot_limit_2: 1MiB  # fitted: the largest one-shot on 2 GPUs
      two_shot_limit_4: 32MiB  # fitted: the largest two-shot on 3 or 4
      two_shot_limit_8: 32MiB  # fitted: the largest two-shot on 5 to 8
    calibrated:
      ranks: 32  # measured: the largest group in the tables
      size: 32GiB  # measured: the largest message
