# Where the fit of each Ampere preset starts: round figures, read off the measured curves and
# NCCL's own tables. What a system's measurements do not determine stays as it is here.
version: 1
cluster: {}
collectives:
  profile:
    generation: ampere
    channels: 24
    nvls_channels: 16
    launch: 8us
    channel_start: 0.7us
    simple_setup: 6us
    ll_hop: 0.9us
    ll128_hop: 2us
    simple_hop: 5us
    ll_rate: 10GB/s
    ll128_rate: 10GB/s
    simple_rate: 16GB/s
    copy_rate: 20GB/s
    tree_rate: 6GB/s
    fork_rate: 4.45GB/s
    connection_rate: 22GB/s
    nvlink_efficiency: 0.8
    ll128_efficiency: 0.9
    drift: 10us
    nvls_latency: 15us
    nvls_step: 0.4us
    nvls_rate: 18GB/s
    p2p_setup: 1us
    p2p_peer: 0.3us
    p2p_ll_rate: 4.5GB/s
    p2p_rate: 20GB/s
    p2p_efficiency: 0.75
    tuner_ll_limit: 87.7GB/s
    trtllm-1.0:
      {launch: 3.8us, peer: 0.1us, barrier: 4us, handover: 2us, block_rate: 5GB/s,
       one_shot_efficiency: 0.7, two_shot_efficiency: 0.7, one_shot_limit_2: 1MiB,
       one_shot_limit_4: 1MiB, one_shot_limit_8: 1MiB, two_shot_limit_2: 8MiB,
       two_shot_limit_4: 1MiB, two_shot_limit_8: 1MiB}
    trtllm:
      {launch: 3.8us, peer: 0.1us, barrier: 4us, handover: 2us, block_rate: 5GB/s,
       one_shot_efficiency: 0.7, two_shot_efficiency: 0.7, one_shot_limit_2: 4MiB,
       one_shot_limit_4: 2MiB, one_shot_limit_8: 512KiB, two_shot_limit_2: 16MiB,
       two_shot_limit_4: 8MiB, two_shot_limit_8: 4MiB}
    vllm:
      {launch: 3.8us, peer: 0.1us, barrier: 4us, handover: 2us, block_rate: 5GB/s,
       one_shot_efficiency: 0.7, two_shot_efficiency: 0.7, one_shot_limit_2: 4MiB,
       one_shot_limit_4: 256KiB, one_shot_limit_8: 128KiB, two_shot_limit_2: 32MiB,
       two_shot_limit_4: 32MiB, two_shot_limit_8: 32MiB}
