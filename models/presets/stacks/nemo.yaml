# NVIDIA NeMo of early 2025, as tuned for DGX Cloud benchmarking
version: 1
like: megatron-core
stack:
  bucket_parameters: 134217728
  # Fitted to H100 runs published in NVIDIA/dgxc-benchmarking.
  step_overhead: 10000us
  elementwise_speed: 1
  # Shared by the stacks that use TransformerEngine; fitted to NVIDIA's published runs.
  quantization_speed: 0.8228
  tp_overlap_slowdown: 0.2
  mx_gemm_speed: 0.9468
  fp4_gemm_speed: 1.239
  # Assumed.
  kernel_launch: 30us
  collective_launch: 60us
  micro_batch_overhead: 500us
  optimizer_speed: 1
  expert_gemm_speed: 1
runs:
  software: [nemo]
  defaults:
    grad_dtype: bf16
    overlap_tp: true
    overlap_grad_reduce: true
    overlap_param_gather: true
