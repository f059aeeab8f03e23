# Collectives on gb200: as on b200, except where their measurements differ
version: 1
like: b200
collectives:
  profile:
    launch: 8.022us  # fitted: to start and end a call
    nvlink_efficiency: 0.7615  # fitted: share of NVLink's nominal rate
    p2p_peer: 0.3896us  # fitted: for each peer of an all-to-all
    trtllm:
      launch: 3.991us  # fitted: to start and end a kernel, in a CUDA graph
    vllm:
      launch: 4.929us  # fitted: to start and end a kernel, in a CUDA graph
      barrier: 1.775us  # fitted: before each of two-shot's phases
      two_shot_efficiency: 0.404  # fitted: share of NVLink's nominal rate in two-shot
      one_shot_limit_2: 1GiB  # measured: every size in its table ran at the rate of one-shot
      two_shot_limit_4: 16MiB  # fitted: the largest two-shot on 3 or 4
    calibrated:
      ranks: 128  # measured: the largest group in the tables
      size: 32GiB  # measured: the largest message
