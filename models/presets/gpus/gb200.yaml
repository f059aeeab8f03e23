# B200 in a GB200 superchip
version: 1
like: b200
compute:
  bf16_tflops: 2500  # measured
  fp8_tflops: 5000  # measured
  fp4_tflops: 10000  # measured
  multiprocessors: 152  # measured
  memory: 189471MiB  # measured
  memory_bandwidth: 8000GB/s  # measured
  power: 1200W  # measured
  host_slowness: 1.598  # fitted: of Grace
