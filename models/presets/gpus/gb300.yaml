# B300 in a GB300 superchip
version: 1
like: b300
compute:
  bf16_tflops: 2500  # measured
  fp8_tflops: 5000  # measured
  fp4_tflops: 15000  # measured
  multiprocessors: 152  # measured
  memory: 284208MiB  # measured
  memory_bandwidth: 8000GB/s  # measured
  power: 1400W  # measured
  host_slowness: 1.598  # fitted: of Grace
