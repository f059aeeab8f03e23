# A100 SXM 40 GB
version: 1
like: a100
compute:
  memory: 40GiB  # measured
  memory_bandwidth: 1555GB/s  # measured
  measured_gpus: 128  # measured
