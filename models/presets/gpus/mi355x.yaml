# MI355X
# Peak rates are its maker's, dense. The board takes up to 1,400 W. All else is H100's.
version: 1
like: h100
compute:
  bf16_tflops: 2517  # measured
  fp8_tflops: 5033  # measured
  fp4_tflops: 10066  # measured
  multiprocessors: 256  # measured
  memory: 288GiB  # measured
  memory_bandwidth: 8000GB/s  # measured
