# Collectives on gb300: as on b300, except where their measurements differ
version: 1
like: b300
collectives:
  profile:
    nvlink_efficiency: 0.7875  # fitted: share of NVLink's nominal rate
    p2p_efficiency: 0.7073  # fitted: share of NVLink's rate in an all-to-all
    p2p_peer: 0.5309us  # fitted: for each peer of an all-to-all
    p2p_ll_rate: 5.065GB/s  # fitted: what one channel sends and receives, under LL
    ll128_hop: 3.3us  # fitted: from one GPU to the next, under LL128
    calibrated:
      ranks: 128  # measured: the largest group in the tables
      size: 16GiB  # measured: the largest message
