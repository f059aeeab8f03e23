# Hopper in a GH200 superchip
version: 1
like: h200
compute:
  memory: 96GiB  # measured
  memory_bandwidth: 4000GB/s  # measured
  host_slowness: 1.5  # assumed: about that of GB200's Grace
  serving_measured: false
