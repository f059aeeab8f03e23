# Transports, fitted by weft calibrate
# Source: sweeps.csv (444 rows)
# Mean absolute error: 12.0%, or 12.2% cross-validated
# The data cannot determine these, which are left alone: roce.flush, roce.p2p_efficiency,
#   roce.tree_efficiency, roce.sharp_efficiency, efa.p2p_efficiency, efa.sharp_efficiency.
# The tables are from ai-dynamo/aiconfigurator (Apache-2.0); docs/accuracy.md credits the sweeps.
version: 1
collectives:
  profile:
    infiniband:
      latency: 4.805us  # more for a hop through the proxies and NICs
      flush: 10.44us  # more again under Simple
      post: 4.211us  # the proxy's time for each message
      efficiency: 0.9828  # share of a NIC's nominal rate
      p2p_efficiency: 0.8988  # the same for sends and receives
      tree_efficiency: 0.4971  # the same for a tree on more than two nodes
      sharp_efficiency: 0.7482  # the same when the switches reduce
    roce:
      latency: 7.122us  # more for a hop through the proxies and NICs
      flush: 4us  # not fitted: more again under Simple
      post: 3.383us  # the proxy's time for each message
      efficiency: 0.99  # share of a NIC's nominal rate
      p2p_efficiency: 0.9  # not fitted: the same for sends and receives
      tree_efficiency: 0.5  # not fitted: the same for a tree on more than two nodes
      sharp_efficiency: 0.75  # not fitted: the same when the switches reduce
    efa:
      latency: 24.51us  # more for a hop through the proxies and NICs
      flush: 2.534us  # more again under Simple
      post: 12.07us  # the proxy's time for each message
      efficiency: 0.76  # share of a NIC's nominal rate
      p2p_efficiency: 0.85  # not fitted: the same for sends and receives
      tree_efficiency: 0.5476  # the same for a tree on more than two nodes
      sharp_efficiency: 0.75  # not fitted: the same when the switches reduce
