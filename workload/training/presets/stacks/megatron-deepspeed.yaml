# Megatron-DeepSpeed, with unfused attention and DeepSpeed's pipeline engine
version: 1
like: megatron-lm
stack:
  fused_accumulation: false
runs:
  software: [deepspeed]
