# No software or protocol overhead
version: 1
collectives:
  profile:
    generation: ideal
    channels: 4
    nvls_channels: 4
    launch: 0
    channel_start: 0
    simple_setup: 0
    ll_hop: 0
    ll128_hop: 0
    simple_hop: 0
    ll_rate: unlimited
    ll128_rate: unlimited
    simple_rate: unlimited
    copy_rate: unlimited
    tree_rate: unlimited
    connection_rate: unlimited
    nvlink_efficiency: 1
    drift: 0
    nvls_latency: 0
    nvls_step: 0
    nvls_rate: unlimited
    p2p_setup: 0
    p2p_peer: 0
    p2p_ll_rate: unlimited
    p2p_rate: unlimited
    p2p_efficiency: 1
    tuner_ll_limit: unlimited
    trtllm-1.0:
      {launch: 0, peer: 0, barrier: 0, handover: 0, block_rate: unlimited, one_shot_efficiency: 1,
       two_shot_efficiency: 1, one_shot_limit_2: 1MiB, one_shot_limit_4: 1MiB,
       one_shot_limit_8: 1MiB, two_shot_limit_2: 8MiB, two_shot_limit_4: 1MiB,
       two_shot_limit_8: 1MiB}
    trtllm:
      {launch: 0, peer: 0, barrier: 0, handover: 0, block_rate: unlimited, one_shot_efficiency: 1,
       two_shot_efficiency: 1, one_shot_limit_2: 4MiB, one_shot_limit_4: 2MiB,
       one_shot_limit_8: 512KiB, two_shot_limit_2: 16MiB, two_shot_limit_4: 8MiB,
       two_shot_limit_8: 4MiB}
    vllm:
      {launch: 0, peer: 0, barrier: 0, handover: 0, block_rate: unlimited, one_shot_efficiency: 1,
       two_shot_efficiency: 1, one_shot_limit_2: 4MiB, one_shot_limit_4: 256KiB,
       one_shot_limit_8: 128KiB, two_shot_limit_2: 32MiB, two_shot_limit_4: 32MiB,
       two_shot_limit_8: 32MiB}
    infiniband:
      {latency: 0, flush: 0, post: 0, efficiency: 1, p2p_efficiency: 1,
       tree_efficiency: 1, sharp_efficiency: 1}
    roce:
      {latency: 0, flush: 0, post: 0, efficiency: 1, p2p_efficiency: 1,
       tree_efficiency: 1, sharp_efficiency: 1}
    efa:
      {latency: 0, flush: 0, post: 0, efficiency: 1, p2p_efficiency: 1,
       tree_efficiency: 1, sharp_efficiency: 1}
