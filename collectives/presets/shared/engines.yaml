# The all-reduce kernels of inference engines, where a GPU's preset has no figure of its own
version: 1
collectives:
  profile:
    trtllm-1.0:
      launch: 4.5us  # assumed: to start and end a kernel, in a CUDA graph
      peer: 0.1us  # assumed: more for each peer
      barrier: 4us  # assumed: before each of two-shot's phases
      block_rate: 10GB/s  # assumed: what one thread block sums
      one_shot_efficiency: 0.65  # assumed: share of NVLink's nominal rate in one-shot
      two_shot_efficiency: 0.65  # assumed: share of NVLink's nominal rate in two-shot
      handover: 2us  # assumed: more for an all-reduce that is left to NCCL
      one_shot_limit_2: 1MiB  # measured: its source's 128 tokens, at a hidden size of 4,096
      one_shot_limit_4: 1MiB  # measured: its source's 128 tokens, at a hidden size of 4,096
      one_shot_limit_8: 1MiB  # measured: its source's 128 tokens, at a hidden size of 4,096
      two_shot_limit_2: 8MiB  # measured: the last size that ran as two-shot on H200
      two_shot_limit_4: 1MiB  # measured: none ran as two-shot on H200
      two_shot_limit_8: 1MiB  # measured: none ran as two-shot on H200
    trtllm:
      like: trtllm-1.0
      one_shot_limit_2: 4MiB  # assumed: the largest one-shot on 2 GPUs
      one_shot_limit_4: 2MiB  # assumed: the largest one-shot on 3 or 4
      one_shot_limit_8: 512KiB  # assumed: the largest one-shot on 5 to 8
      two_shot_limit_2: 16MiB  # assumed: the largest two-shot on 2 GPUs
      two_shot_limit_4: 8MiB  # assumed: the largest two-shot on 3 or 4
      two_shot_limit_8: 4MiB  # assumed: the largest two-shot on 5 to 8
    vllm:
      handover: 2us  # assumed: more for an all-reduce that is left to NCCL
      one_shot_limit_4: 524287B  # measured: its source takes one-shot below 512 KiB
      one_shot_limit_8: 262143B  # measured: and on more than four GPUs, below 256 KiB
      two_shot_limit_2: 0B  # measured: its source never takes two-shot on 2 GPUs
    sglang:  # its kernels are vLLM's
      like: vllm
