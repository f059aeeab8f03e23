# Megatron-Bridge's performance recipes, NeMo containers 25.11 to 26.06
version: 1
like: nemo
stack:
  fused_latent_rotary: true
  allocator_slack: 0.02  # assumed, for an allocator with expandable segments
  # Fitted to the Hopper and Blackwell runs in Megatron-Bridge's performance summaries.
  kernel_launch: 83.95us
  expert_launch: 39.88us
  sync_stall: 1502us
  elementwise_speed: 0.6008
  routing_speed: 1.031
  quantization_speed: 1.327
  # Shared by the stacks that use TransformerEngine; fitted to NVIDIA's published runs.
  tp_overlap_slowdown: 0.2
  mx_gemm_speed: 0.9468
  fp4_gemm_speed: 1.239
runs:
  software: [bridge]
