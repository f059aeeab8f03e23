# RTX PRO 6000 Blackwell Server Edition
# Only its GEMMs were measured.
version: 1
like: l40s
compute:
  bf16_tflops: 500  # measured
  fp8_tflops: 1000  # measured
  fp4_tflops: 2000  # measured
  multiprocessors: 188  # measured
  memory: 96GiB  # measured
  memory_bandwidth: 1597GB/s  # measured
  power: 600W  # measured
  gemm_efficiency: 0.8085  # fitted
  fp8_efficiency: 0.8418  # fitted
