# Collectives on h100, fitted together with h200
# The one-node tables are from ai-dynamo/aiconfigurator (Apache-2.0); docs/accuracy.md credits the
# sweeps. tools/refit/plan.yaml says how they are fitted.
version: 1
collectives:
  profile:
    generation: hopper
    channels: 24  # measured: the thread blocks that NCCL opens in one NVLink domain
    nvls_channels: 16  # measured: the same for NVLS
    launch: 4.392us  # fitted: to start and end a call
    channel_start: 0.1498us  # fitted: more for each doubling of the channels
    simple_setup: 10.18us  # fitted: more under the Simple protocol
    ll_hop: 0.7869us  # fitted: from one GPU to the next, under LL
    ll128_hop: 2.398us  # fitted: from one GPU to the next, under LL128
    simple_hop: 2.743us  # fitted: from one GPU to the next, for a slice under Simple
    ll_rate: 9.257GB/s  # fitted: what one channel forwards, under LL
    ll128_rate: 14.53GB/s  # fitted: what one channel forwards, under LL128
    simple_rate: 27.79GB/s  # fitted: what one channel forwards, under Simple
    copy_rate: 30.84GB/s  # fitted: what one channel copies out of its FIFO
    tree_rate: 10GB/s  # assumed: what one channel of a tree reduces and broadcasts
    fork_rate: 9GB/s  # measured: a quarter of a tree's limit for a path in NCCL's tuning.cc
    connection_rate: 21.11GB/s  # fitted: what one channel sends to a NIC
    nvlink_efficiency: 0.833  # fitted: share of NVLink's nominal rate
    ll128_efficiency: 1  # assumed: share of nvlink_efficiency in an LL128 ring's step
    drift: 3.339us  # fitted: the last channel ends sqrt(drift x time) after the mean
    nvls_latency: 6.474us  # fitted: to set up NVLS, and go to the NVSwitch and back
    nvls_step: 0.3949us  # fitted: for each chunk through the NVSwitch
    nvls_rate: 18.1GB/s  # fitted: what one NVLS channel moves
    p2p_setup: 2.635us  # fitted: to start sends and receives under Simple
    p2p_peer: 0.3638us  # fitted: for each peer of an all-to-all
    p2p_ll_rate: 4.336GB/s  # fitted: what one channel sends and receives, under LL
    p2p_rate: 17.73GB/s  # fitted: what one channel sends and receives, under Simple
    p2p_efficiency: 0.7572  # fitted: share of NVLink's rate in an all-to-all
    tuner_ll_limit: 141GB/s  # measured: what NCCL's tuning.cc expects of LL in one node
    trtllm-1.0:
      launch: 2.855us  # fitted: to start and end a kernel, in a CUDA graph
      peer: 0.08598us  # fitted: more for each peer
      barrier: 2.888us  # fitted: before each of two-shot's phases
      block_rate: 11.97GB/s  # fitted: what one thread block sums
      one_shot_efficiency: 0.7004  # fitted: share of NVLink's nominal rate in one-shot
      two_shot_efficiency: 0.625  # fitted: share of NVLink's nominal rate in two-shot
      handover: 1.07us  # fitted: more for an all-reduce that is left to NCCL
    trtllm:
      launch: 2.551us  # fitted: to start and end a kernel, in a CUDA graph
      peer: 0.08435us  # fitted: more for each peer
      barrier: 8.311us  # fitted: before each of two-shot's phases
      block_rate: 21.54GB/s  # fitted: what one thread block sums
      one_shot_efficiency: 0.6891  # fitted: share of NVLink's nominal rate in one-shot
      two_shot_efficiency: 0.7028  # fitted: share of NVLink's nominal rate in two-shot
      one_shot_limit_2: 8MiB  # fitted: the largest one-shot on 2 GPUs
      one_shot_limit_4: 2MiB  # fitted: the largest one-shot on 3 or 4
      one_shot_limit_8: 512KiB  # fitted: the largest one-shot on 5 to 8
      two_shot_limit_2: 16MiB  # fitted: the largest two-shot on 2 GPUs
      two_shot_limit_4: 8MiB  # fitted: the largest two-shot on 3 or 4
      two_shot_limit_8: 2MiB  # fitted: the largest two-shot on 5 to 8
    vllm:
      launch: 4.236us  # fitted: to start and end a kernel, in a CUDA graph
      peer: 0.06248us  # fitted: more for each peer
      barrier: 2.088us  # fitted: before each of two-shot's phases
      block_rate: 28.17GB/s  # fitted: what one thread block sums
      one_shot_efficiency: 0.6048  # fitted: share of NVLink's nominal rate in one-shot
      two_shot_efficiency: 0.7799  # fitted: share of NVLink's nominal rate in two-shot
      one_shot_limit_2: 4MiB  # fitted: the largest one-shot on 2 GPUs
      two_shot_limit_4: 8MiB  # fitted: the largest two-shot on 3 or 4
      two_shot_limit_8: 32MiB  # fitted: the largest two-shot on 5 to 8
    calibrated:
      ranks: 80  # measured: the largest group in the tables
      size: 16GiB  # measured: the largest message
