# Hopper in a GH200 superchip
# Peak rates are its maker's, dense. The board takes up to 700 W. All else is H100's.
version: 1
like: h100
compute:
  bf16_tflops: 989  # measured
  fp8_tflops: 1978  # measured
  fp4_tflops: 0  # measured
  multiprocessors: 132  # measured
  memory: 96GiB  # measured
  memory_bandwidth: 4000GB/s  # measured
