# Megatron-Bridge's performance recipes, NeMo containers 25.11 to 26.06
version: 1
like: nemo
stack:
  fused_latent_rotary: true
  allocator_slack: 0.02  # assumed, for an allocator with expandable segments
  # Fitted to the Hopper and Blackwell runs in Megatron-Bridge's performance summaries.
  kernel_launch: 57.06us
  expert_launch: 57.89us
  sync_stall: 2201us
  attention_speed: 1
  elementwise_speed: 1.389
  routing_speed: 4
  expert_gemm_speed: 0.5052
  # Shared by the stacks that use TransformerEngine; fitted to NVIDIA's published runs.
  quantization_speed: 0.4527
  tp_overlap_slowdown: 0.6876
  mx_gemm_speed: 0.9804
  fp4_gemm_speed: 1.163
runs:
  software: [bridge]
