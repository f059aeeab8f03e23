# A100 SXM 80 GB
version: 1
like: h100
compute:
  bf16_tflops: 312  # measured
  fp8_tflops: 0  # measured
  multiprocessors: 108  # measured
  memory: 80GiB  # measured
  memory_bandwidth: 2039GB/s  # measured
  power: 400W  # measured
  gemm_workspace: 4MiB  # measured: TransformerEngine's
  kernel_latency: 8.024us  # fitted
  gemm_efficiency: 0.8654  # fitted
  gemm_ramp: 58.48  # fitted
  gemm_exposed_memory: 0.2448  # fitted
  attention_efficiency: 0.687  # fitted
  attention_ramp: 157.1  # fitted
  attention_tail: 2.154  # fitted
  flash2_speed: 1  # measured: it is the best there is
  measured_gpus: 2520  # measured
  inference_gemm_speed: 1  # assumed
  serving_measured: false
