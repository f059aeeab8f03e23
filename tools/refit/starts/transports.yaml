# Where the fit of the transports starts. What the measurements do not determine stays as it is here.
version: 1
cluster: {}
collectives:
  profile:
    infiniband:
      {latency: 5us, flush: 4us, post: 4us, efficiency: 0.97,
       p2p_efficiency: 0.9, tree_efficiency: 0.5, sharp_efficiency: 0.75}
    roce:
      {latency: 6us, flush: 4us, post: 4us, efficiency: 0.97,
       p2p_efficiency: 0.9, tree_efficiency: 0.5, sharp_efficiency: 0.75}
    efa:
      {latency: 20us, flush: 5us, post: 6us, efficiency: 0.9,
       p2p_efficiency: 0.85, tree_efficiency: 0.55, sharp_efficiency: 0.75}
