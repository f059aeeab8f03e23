# Transports, fitted by weft calibrate
# Source: sweeps.csv (444 rows)
# Mean absolute error: 11.8%, or 12.0% cross-validated
# The data cannot determine these, which are left alone: roce.flush, roce.p2p_efficiency,
#   roce.tree_efficiency, roce.sharp_efficiency, efa.flush, efa.p2p_efficiency,
#   efa.sharp_efficiency.
# The tables are from ai-dynamo/aiconfigurator (Apache-2.0); docs/accuracy.md credits the sweeps.
version: 1
collectives:
  profile:
    infiniband:
      latency: 4.697us  # more for a hop through the proxies and NICs
      flush: 10.35us  # more again under Simple
      post: 4.271us  # the proxy's time for each message
      efficiency: 0.9842  # share of a NIC's nominal rate
      p2p_efficiency: 0.9012  # the same for sends and receives
      tree_efficiency: 0.4971  # the same for a tree on more than two nodes
      sharp_efficiency: 0.7486  # the same when the switches reduce
    roce:
      latency: 7.12us  # more for a hop through the proxies and NICs
      flush: 4us  # not fitted: more again under Simple
      post: 3.384us  # the proxy's time for each message
      efficiency: 0.99  # share of a NIC's nominal rate
      p2p_efficiency: 0.9  # not fitted: the same for sends and receives
      tree_efficiency: 0.5  # not fitted: the same for a tree on more than two nodes
      sharp_efficiency: 0.75  # not fitted: the same when the switches reduce
    efa:
      latency: 25.07us  # more for a hop through the proxies and NICs
      flush: 5us  # not fitted: more again under Simple
      post: 11.92us  # the proxy's time for each message
      efficiency: 0.7966  # share of a NIC's nominal rate
      p2p_efficiency: 0.85  # not fitted: the same for sends and receives
      tree_efficiency: 0.5966  # the same for a tree on more than two nodes
      sharp_efficiency: 0.75  # not fitted: the same when the switches reduce
