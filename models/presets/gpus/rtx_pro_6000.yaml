# RTX PRO 6000 Blackwell Server Edition
# Peak rates are its maker's, dense. The board takes up to 600 W. All else is H100's.
version: 1
like: h100
compute:
  bf16_tflops: 500  # measured
  fp8_tflops: 1000  # measured
  fp4_tflops: 2000  # measured
  multiprocessors: 188  # measured
  memory: 96GiB  # measured
  memory_bandwidth: 1597GB/s  # measured
