# Megatron-DeepSpeed, with unfused attention and DeepSpeed's pipeline engine
version: 1
like: megatron-2021
stack:
  fused_accumulation: false
  features: [zero1, ddp, zero2, fsdp, 1f1b, alltoall, recompute_parts]
  collective_launch: 38.11us  # fitted
  collective_wait: 104.8us  # fitted
  step_overhead: 4267us  # fitted
  gemm_speed: 1  # assumed
  optimizer_speed: 1.643  # fitted
runs:
  software: [deepspeed]
