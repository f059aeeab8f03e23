# Where the fit of Slingshot starts: InfiniBand's latency, and otherwise as EFA's fit starts, whose
# plugin it shares.
version: 1
cluster: {}
collectives:
  profile:
    slingshot:
      {latency: 5us, peer: 6us, ll_rate: 1.5GB/s, efficiency: 0.9,
       p2p_efficiency: 0.85}
