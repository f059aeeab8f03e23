# torchtitan: PyTorch's own FSDP, tensor parallelism and pipelines
version: 1
like: pytorch-fsdp
stack:
  attention: sdpa
  features: [fsdp, ddp, zero2, sharded_experts, 1f1b, interleaved, zero_bubble, dualpipe_v, tp,
             grad_reduce, param_gather, p2p, alltoall, deepep, selective_op]
  measured: true
runs:
  software: []
  defaults:
    grad_dtype: fp32
