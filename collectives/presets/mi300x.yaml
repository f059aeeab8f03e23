# RCCL on MI300X, whose figures MI325X and MI355X share
# What the sweeps do not determine is from RCCL's own tables, or else is NCCL's on H100.
version: 1
like: h100
collectives:
  profile:
    generation: cdna3
    channels: 56  # measured: RCCL's source has eight for each of the mesh's seven rings
    launch: 12.7us  # fitted: to start and end a call
    channel_start: 0  # assumed: RCCL's tables have no such cost
    simple_setup: 5us  # assumed: as in RCCL's tables
    ll_hop: 0.5101us  # fitted: from one GPU to the next, under LL
    ll128_hop: 0.8us  # assumed: as in RCCL's tables
    simple_hop: 2.1us  # assumed: as in RCCL's tables
    nvlink_efficiency: 0.7173  # fitted: share of NVLink's nominal rate
    p2p_efficiency: 0.6744  # fitted: share of NVLink's rate in an all-to-all
    calibrated:
      ranks: 16  # measured
      size: 16GiB  # measured
