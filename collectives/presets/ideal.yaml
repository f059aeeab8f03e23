# No software or protocol overhead
version: 1
collectives:
  profile:
    generation: ideal
    channels: 4
    nvls_channels: 4
    launch: 0
    nvlink_hop: {ll: 0, ll128: 0, simple: 0}
    network_hop: {ll: 0, ll128: 0, simple: 0}
    channel_rate: {ll: 1000000TB/s, ll128: 1000000TB/s, simple: 1000000TB/s}
    copy_rate: 1000000TB/s
    p2p_channel_rate: 1000000TB/s
    nvls_latency: 0
    nvlink_efficiency: 1
    network_efficiency: 1
    nvls_efficiency: 1
    tree_network_efficiency: 1
