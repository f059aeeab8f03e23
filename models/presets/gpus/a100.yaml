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
  kernel_latency: 7.933us  # fitted
  gemm_efficiency: 0.8668  # fitted
  gemm_ramp: 60.92  # fitted
  gemm_exposed_memory: 0.2498  # fitted
  attention_efficiency: 0.6873  # fitted
  attention_ramp: 159.4  # fitted
  attention_tail: 2.156  # fitted
  flash2_speed: 1  # measured: it is the best there is
  measured_gpus: 2520  # measured
