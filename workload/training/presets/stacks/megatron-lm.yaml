# Megatron-LM of 2021 and 2022, before fused attention
version: 1
like: megatron-core
stack:
  attention: unfused
  dropout: true
  scatter_pipeline_sends: true
runs:
  software: [megatron-lm]
  defaults:
    dp_mode: ddp
    precision: fp16
    grad_dtype: fp16
    sequence_parallel: false
    fused_ce: false
    tied_embeddings: true
    overlap_p2p: false
