# Megatron-Bridge's performance recipes, NeMo containers 25.11 to 26.06
version: 1
like: nemo
stack:
  fused_latent_rotary: true
  allocator_slack: 0.02  # assumed, for an allocator with expandable segments
  # Fitted to the Hopper and Blackwell runs in Megatron-Bridge's performance summaries.
  kernel_launch: 70.42us
  expert_launch: 50.05us
  sync_stall: 2121us
  elementwise_speed: 0.6284
  routing_speed: 1.3
  quantization_speed: 3.679
  # Shared by the stacks that use TransformerEngine; fitted to NVIDIA's published runs.
  tp_overlap_slowdown: 0.4941
  mx_gemm_speed: 0.9552
  fp4_gemm_speed: 1.25
runs:
  software: [bridge]
