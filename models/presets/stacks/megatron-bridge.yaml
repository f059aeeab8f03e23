# Megatron-Bridge's performance recipes, NeMo containers 25.11 to 26.06
version: 1
like: nemo
stack:
  fused_latent_rotary: true
  allocator_slack: 0.02  # assumed: for an allocator with expandable segments
  quantization_speed: 1.206  # fitted
runs:
  software: [bridge]
