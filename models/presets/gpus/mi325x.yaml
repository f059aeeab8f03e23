# MI325X
# The chip of an MI300X, with more memory and power.
version: 1
like: mi300x
compute:
  memory: 256GiB  # measured
  memory_bandwidth: 6000GB/s  # measured
  power: 1000W  # measured
  measured_gpus: 64  # measured
