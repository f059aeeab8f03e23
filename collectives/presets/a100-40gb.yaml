# NCCL on A100, estimated from ai-dynamo/aiconfigurator's tables
version: 1
collectives:
  profile:
    generation: ampere
    channels: 24
    nvls_channels: 16
    launch: 8us
    nvlink_hop: {ll: 1us, ll128: 2us, simple: 6us}
    network_hop: {ll: 3us, ll128: 4us, simple: 12us}
    channel_rate: {ll: 4GB/s, ll128: 9GB/s, simple: 10GB/s}
    copy_rate: 16GB/s
    p2p_channel_rate: 10GB/s
    nvls_latency: 10us
    nvlink_efficiency: 0.77
    network_efficiency: 0.95
    nvls_efficiency: 0.6
    tree_network_efficiency: 0.6
