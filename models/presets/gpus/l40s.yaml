# L40S
# Peak rates are its maker's, dense. The board takes up to 350 W. All else is H100's.
version: 1
like: h100
compute:
  bf16_tflops: 362  # measured
  fp8_tflops: 733  # measured
  fp4_tflops: 0  # measured
  multiprocessors: 142  # measured
  memory: 45GiB  # measured: 48 GB, less what ECC takes
  memory_bandwidth: 864GB/s  # measured
