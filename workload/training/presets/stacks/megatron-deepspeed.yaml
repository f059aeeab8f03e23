# Megatron-DeepSpeed, with unfused attention and DeepSpeed's pipeline engine
version: 1
like: megatron-lm
stack:
  fused_accumulation: false
  # Fitted to the A100 layout sweeps published with vTrain.
  kernel_launch: 58.35us
  collective_wait: 107.2us
  collective_launch: 10.26us
  sync_stall: 1148us
  micro_batch_overhead: 1510us
  step_overhead: 2465us
  elementwise_speed: 0.6485
  optimizer_speed: 2.246
  attention_speed: 2
  # Assumed.
  gemm_speed: 1
runs:
  software: [deepspeed]
