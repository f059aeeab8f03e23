# NVIDIA NeMo of early 2025, as tuned for DGX Cloud benchmarking
version: 1
like: megatron-core
stack:
  bucket_parameters: 134217728  # measured
runs:
  software: [nemo]
  defaults:
    grad_dtype: bf16
    overlap_tp: true
    overlap_grad_reduce: true
    overlap_param_gather: true
