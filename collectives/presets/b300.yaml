# Collectives on b300: as on b200, except where their measurements differ
version: 1
like: b200
collectives:
  profile:
    launch: 7us  # fitted: to start and end a call
    channel_start: 0.1942us  # fitted: more for each doubling of the channels
    nvlink_efficiency: 0.779  # fitted: share of NVLink's nominal rate
    p2p_efficiency: 0.6925  # fitted: share of NVLink's rate in an all-to-all
    p2p_rate: 22.04GB/s  # fitted: what one channel sends and receives, under Simple
    calibrated:
      ranks: 8  # measured: the largest group in the tables
      size: 1GiB  # measured: the largest message
