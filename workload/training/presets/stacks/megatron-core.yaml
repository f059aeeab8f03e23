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
