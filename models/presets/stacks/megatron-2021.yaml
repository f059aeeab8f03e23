# Megatron-LM of 2021 and 2022, before fused attention
version: 1
like: megatron-core
stack:
  attention: unfused
  dropout: true
  fused_loss: false
  scatter_pipeline_sends: true
  features: [zero1, ddp, 1f1b, interleaved, alltoall, recompute_parts]
  kernel_launch: 55.44us  # fitted
  gemm_speed: 0.9363  # fitted
  elementwise_speed: 0.7519  # fitted
  layout_error: 0.102  # fitted
runs:
  software: [megatron-lm 2021, megatron-lm 2022]
  defaults:
    dp_mode: ddp
    precision: fp16
    grad_dtype: fp16
    sequence_parallel: false
    tied_embeddings: true
    overlap_p2p: false
