# NCCL on H200, estimated from ai-dynamo/aiconfigurator's tables
version: 1
collectives:
  profile:
    generation: hopper
    channels: 24
    nvls_channels: 16
    launch: 5us
    nvlink_hop: {ll: 0.8us, ll128: 1.5us, simple: 3.4us}
    network_hop: {ll: 3us, ll128: 4us, simple: 12us}
    channel_rate: {ll: 6GB/s, ll128: 16GB/s, simple: 22GB/s}
    copy_rate: 20GB/s
    p2p_channel_rate: 12.4GB/s
    nvls_latency: 20us
    nvlink_efficiency: 0.8
    network_efficiency: 0.975
    nvls_efficiency: 0.68
    tree_network_efficiency: 0.6
