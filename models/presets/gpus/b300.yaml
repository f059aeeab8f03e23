# B300 in an HGX board
# A B200 with more memory and power, faster FP4, and twice the units for exponentials.
version: 1
like: b200
compute:
  fp4_tflops: 14000  # measured
  memory: 275040MiB  # measured
  memory_bandwidth: 7750GB/s  # measured
  power: 1100W  # measured
  fp4_efficiency: 0.4594  # fitted
  attention_efficiency: 0.7929  # fitted
  attention_softmax: 254.3  # fitted
  serving_measured: false
