# Collectives on l40s: the figures of h100, with NCCL's choices for this GPU, over PCIe
# The one server that was measured is fifteen times slower on eight GPUs than on two, which is put
# down to its sockets. Yours may not be: calibrate it, or set pcie.socket_rate to unlimited.
version: 1
like: h100
collectives:
  profile:
    generation: ampere
    pcie:
      socket_rate: 1.452GB/s  # fitted: what one GPU sends in a group that spans sockets
    calibrated:
      ranks: 8  # measured
      size: 512MiB  # measured
