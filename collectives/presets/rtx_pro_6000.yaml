# Collectives on rtx_pro_6000: the figures of h100, with NCCL's choices for this GPU, over PCIe
version: 1
like: h100
collectives:
  profile:
    generation: blackwell
    calibrated:
      ranks: 8  # measured
      size: 512MiB  # measured
