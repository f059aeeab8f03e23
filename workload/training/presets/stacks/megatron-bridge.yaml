# Megatron-Bridge's performance recipes, NeMo containers 25.11 to 26.06
version: 1
like: nemo
stack:
  fused_latent_rotary: true
runs:
  software: [bridge]
