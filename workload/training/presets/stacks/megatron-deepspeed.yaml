# Megatron-DeepSpeed, with unfused attention and DeepSpeed's pipeline engine
version: 1
like: megatron-lm
stack:
  fused_accumulation: false
  # Fitted to the A100 layout sweeps published with vTrain.
  kernel_launch: 58.83us
  collective_launch: 13.42us
  sync_stall: 500us
  micro_batch_overhead: 2000us
  step_overhead: 2209us
  elementwise_speed: 0.6708
  optimizer_speed: 2.278
  attention_speed: 1.283
  # Assumed.
  gemm_speed: 1
runs:
  software: [deepspeed]
