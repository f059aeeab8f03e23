# Where the fit of the transports starts. What the measurements do not determine stays as it is here.
version: 1
cluster: {}
collectives:
  profile:
    infiniband:
      {latency: 5us, flush: 4us, message: 1.5us, peer: 4us, ll_rate: 1.5GB/s, efficiency: 0.97,
       p2p_efficiency: 0.9, sharp_efficiency: 0.75}
    roce:
      {latency: 6us, flush: 4us, message: 1.5us, peer: 4us, ll_rate: 1.5GB/s, efficiency: 0.97,
       p2p_efficiency: 0.9, sharp_efficiency: 0.75}
    efa:
      {latency: 20us, message: 6us, ll_message: 6us, peer: 6us, ll_rate: 1.5GB/s, efficiency: 0.9,
       p2p_efficiency: 0.85, sharp_efficiency: 0.75}
