# Where the fit of AMD's GPUs starts. The times are those of RCCL's own tables, which also count on
# 48 GB/s of a link of 64.
version: 1
cluster: {}
collectives:
  profile:
    launch: 12us
    ll_hop: 0.8us
    nvlink_efficiency: 0.75
    p2p_efficiency: 0.75
