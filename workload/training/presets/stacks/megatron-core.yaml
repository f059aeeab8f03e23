# Megatron-Core 0.14 with TransformerEngine 2
version: 1
stack:
  attention: fused
  dropout: false
  fused_accumulation: true
  fused_latent_rotary: false
  scatter_pipeline_sends: false
  bucket_parameters: 40000000
  allocator_slack: 0.05
  kernel_launch: 30us
  collective_launch: 60us
  expert_launch: 8us
  sync_stall: 100us
  micro_batch_overhead: 500us
  step_overhead: 5ms
  gemm_speed: 1
  attention_speed: 1
  elementwise_speed: 1
  quantization_speed: 1
  optimizer_speed: 1
  tp_overlap_slowdown: 0.1
  collective_slowdown: 0.15
  send_slowdown: 0.05
# How `weft score` reads a table of runs: words in `software` that select this stack, and what
# an empty cell means.
runs:
  software: [megatron-core, megatron core, mcore]
  defaults:
    dp_mode: zero1
    precision: bf16
    grad_dtype: fp32
    sequence_parallel: true
    fused_ce: true
    tied_embeddings: false
    overlap_tp: false
    overlap_grad_reduce: false
    overlap_param_gather: false
    overlap_p2p: true
