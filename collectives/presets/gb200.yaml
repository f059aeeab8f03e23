# NCCL on GB200, taken from B200
version: 1
collectives:
  profile:
    generation: blackwell
    channels: 32
    nvls_channels: 24
    launch: 8us
    nvlink_hop: {ll: 1.2us, ll128: 2.2us, simple: 12us}
    network_hop: {ll: 3us, ll128: 4us, simple: 12us}
    channel_rate: {ll: 9GB/s, ll128: 16GB/s, simple: 25GB/s}
    copy_rate: 32GB/s
    p2p_channel_rate: 21GB/s
    nvls_latency: 25us
    nvlink_efficiency: 0.77
    network_efficiency: 0.975
    nvls_efficiency: 0.58
    tree_network_efficiency: 0.5
