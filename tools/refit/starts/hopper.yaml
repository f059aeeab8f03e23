# Where the fit of each Hopper preset starts: round figures, read off the measured curves and
# NCCL's own tables. What a system's measurements do not determine stays as it is here.
version: 1
cluster: {}
collectives:
  profile:
    generation: hopper
    channels: 24
    nvls_channels: 16
    launch: 5us
    channel_start: 0.3us
    simple_setup: 6us
    ll_hop: 0.8us
    ll128_hop: 2us
    simple_hop: 3us
    ll_rate: 10GB/s
    ll128_rate: 18GB/s
    simple_rate: 30GB/s
    copy_rate: 35GB/s
    tree_rate: 10GB/s
    fork_rate: 9GB/s
    connection_rate: 22GB/s
    nvlink_efficiency: 0.85
    drift: 3us
    nvls_latency: 8us
    nvls_step: 0.4us
    nvls_rate: 18GB/s
    p2p_setup: 3us
    p2p_peer: 0.25us
    p2p_ll_rate: 5GB/s
    p2p_rate: 20GB/s
    p2p_efficiency: 0.8
    tuner_ll_limit: 141GB/s
    trtllm-1.0:
      {launch: 3us, peer: 0.07us, barrier: 3.5us, handover: 2us, block_rate: 10GB/s,
       one_shot_efficiency: 0.7, two_shot_efficiency: 0.7, one_shot_limit_2: 1MiB,
       one_shot_limit_4: 1MiB, one_shot_limit_8: 1MiB, two_shot_limit_2: 8MiB,
       two_shot_limit_4: 1MiB, two_shot_limit_8: 1MiB}
    trtllm:
      {launch: 3us, peer: 0.07us, barrier: 3.5us, handover: 2us, block_rate: 10GB/s,
       one_shot_efficiency: 0.7, two_shot_efficiency: 0.7, one_shot_limit_2: 4MiB,
       one_shot_limit_4: 2MiB, one_shot_limit_8: 512KiB, two_shot_limit_2: 16MiB,
       two_shot_limit_4: 8MiB, two_shot_limit_8: 4MiB}
    vllm:
      {launch: 3us, peer: 0.07us, barrier: 3.5us, handover: 2us, block_rate: 10GB/s,
       one_shot_efficiency: 0.7, two_shot_efficiency: 0.7, one_shot_limit_2: 4MiB,
       one_shot_limit_4: 256KiB, one_shot_limit_8: 128KiB, two_shot_limit_2: 32MiB,
       two_shot_limit_4: 32MiB, two_shot_limit_8: 32MiB}
