# L40S
# Its memory is 48 GB, less what ECC takes. Only its GEMMs were measured.
version: 1
like: a100
compute:
  bf16_tflops: 362  # measured
  fp8_tflops: 733  # measured
  multiprocessors: 142  # measured
  memory: 45GiB  # measured
  memory_bandwidth: 864GB/s  # measured
  power: 350W  # measured
  kernel_latency: 2.955us  # fitted
  gemm_efficiency: 0.6216  # fitted
  fp8_efficiency: 0.6549  # fitted
  attention_efficiency: 0.5  # assumed
  machine_error: 0.2  # assumed
  measured_gpus: 0  # measured
