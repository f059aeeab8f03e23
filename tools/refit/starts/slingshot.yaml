# Where the fit of Slingshot starts: InfiniBand's latency, and otherwise as EFA's fit starts, whose
# plugin it shares. A rendezvous is a round trip.
version: 1
cluster: {}
collectives:
  profile:
    slingshot:
      {latency: 5us, rendezvous: 10us, peer: 6us, ll_rate: 1.5GB/s, efficiency: 0.9,
       p2p_efficiency: 0.85}
