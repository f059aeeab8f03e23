# MI355X
# Peak rates are AMD's, dense. Its efficiencies are those of MI300X.
version: 1
like: mi300x
compute:
  bf16_tflops: 2517  # measured
  fp8_tflops: 5033  # measured
  fp4_tflops: 10066  # measured
  multiprocessors: 256  # measured
  memory: 288GiB  # measured
  memory_bandwidth: 8000GB/s  # measured
  power: 1400W  # measured
  machine_error: 0.3  # assumed
