# MI325X
# Peak rates are its maker's, dense. The board takes up to 1,000 W. All else is H100's.
version: 1
like: h100
compute:
  bf16_tflops: 1307  # measured
  fp8_tflops: 2615  # measured
  fp4_tflops: 0  # measured
  multiprocessors: 304  # measured
  memory: 256GiB  # measured
  memory_bandwidth: 6000GB/s  # measured
