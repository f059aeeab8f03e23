# Collectives on a100
# The one-node tables are from ai-dynamo/aiconfigurator (Apache-2.0); docs/accuracy.md credits the
# sweeps. tools/refit/plan.yaml says how they are fitted.
version: 1
collectives:
  profile:
    generation: ampere
    channels: 24  # measured: the thread blocks that NCCL opens in one NVLink domain
    nvls_channels: 16  # assumed: the same for NVLS, which Ampere lacks
    launch: 8.317us  # fitted: to start and end a call
    channel_start: 0.8457us  # fitted: more for each doubling of the channels
    simple_setup: 12.88us  # fitted: more under the Simple protocol
    ll_hop: 0.8147us  # fitted: from one GPU to the next, under LL
    ll128_hop: 2.56us  # fitted: from one GPU to the next, under LL128
    simple_hop: 5.557us  # fitted: from one GPU to the next, for a slice under Simple
    ll_rate: 9.064GB/s  # fitted: what one channel forwards, under LL
    ll128_rate: 11.26GB/s  # fitted: what one channel forwards, under LL128
    simple_rate: 29.27GB/s  # fitted: what one channel forwards, under Simple
    copy_rate: 16.19GB/s  # fitted: what one channel copies out of its FIFO
    tree_rate: 6GB/s  # assumed: what one channel of a tree reduces and broadcasts
    fork_rate: 4.45GB/s  # measured: a quarter of a tree's limit for a path in NCCL's tuning.cc
    connection_rate: 22GB/s  # assumed: what one channel sends to a NIC
    nvlink_efficiency: 0.7745  # fitted: share of NVLink's nominal rate
    ll128_efficiency: 0.8506  # fitted: share of nvlink_efficiency in an LL128 ring's step
    drift: 9.495us  # fitted: the last channel ends sqrt(drift x time) after the mean
    nvls_latency: 15us  # assumed: to set up NVLS, and go to the NVSwitch and back
    nvls_step: 0.4us  # assumed: for each chunk through the NVSwitch
    nvls_rate: 18GB/s  # assumed: what one NVLS channel moves
    p2p_setup: 0.3727us  # fitted: to start sends and receives under Simple
    p2p_peer: 0.2185us  # fitted: for each peer of an all-to-all
    p2p_ll_rate: 4.463GB/s  # fitted: what one channel sends and receives, under LL
    p2p_rate: 33.33GB/s  # fitted: what one channel sends and receives, under Simple
    p2p_efficiency: 0.7128  # fitted: share of NVLink's rate in an all-to-all
    tuner_ll_limit: 87.7GB/s  # measured: what NCCL's tuning.cc expects of LL in one node
    trtllm-1.0:
      launch: 3.319us  # fitted: to start and end a kernel, in a CUDA graph
      peer: 0.1643us  # fitted: more for each peer
      barrier: 13.79us  # fitted: before each of two-shot's phases
      block_rate: 3.35GB/s  # fitted: what one thread block sums
      one_shot_efficiency: 0.55  # fitted: share of NVLink's nominal rate in one-shot
      two_shot_efficiency: 0.5814  # fitted: share of NVLink's nominal rate in two-shot
      two_shot_limit_8: 4MiB  # fitted: the largest two-shot on 5 to 8
    vllm:
      launch: 4.632us  # fitted: to start and end a kernel, in a CUDA graph
      peer: 0.1433us  # fitted: more for each peer
      barrier: 3.84us  # fitted: before each of two-shot's phases
      block_rate: 9.925GB/s  # fitted: what one thread block sums
      one_shot_efficiency: 0.6498  # fitted: share of NVLink's nominal rate in one-shot
      two_shot_efficiency: 0.7836  # fitted: share of NVLink's nominal rate in two-shot
      one_shot_limit_2: 4MiB  # fitted: the largest one-shot on 2 GPUs
      two_shot_limit_4: 4MiB  # fitted: the largest two-shot on 3 or 4
      two_shot_limit_8: 4MiB  # fitted: the largest two-shot on 5 to 8
    slingshot:
      efficiency: 0.7495  # fitted: share of a NIC's nominal rate
      p2p_efficiency: 0.4054  # fitted: share of a NIC's rate for sends and receives
    calibrated:
      ranks: 16  # measured: the largest group in the tables
      size: 8GiB  # measured: the largest message
