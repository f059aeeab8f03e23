# H200 SXM
# The chip of an H100, with more and faster memory.
version: 1
like: h100
compute:
  memory: 141GiB  # measured
  memory_bandwidth: 4800GB/s  # measured
  machine_error: 0.08  # assumed: no run on it was published
  measured_gpus: 0  # measured
