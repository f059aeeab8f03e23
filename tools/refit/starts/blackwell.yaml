# Where the fit of each Blackwell preset starts: round figures, read off the measured curves and
# NCCL's own tables. What a system's measurements do not determine stays as it is here.
version: 1
cluster: {}
collectives:
  profile:
    generation: blackwell
    channels: 32
    nvls_channels: 24
    launch: 7.5us
    channel_start: 0.15us
    simple_setup: 4us
    ll_hop: 1.2us
    ll128_hop: 2.5us
    simple_hop: 5us
    ll_rate: 11GB/s
    ll128_rate: 22GB/s
    simple_rate: 36GB/s
    copy_rate: 38GB/s
    tree_rate: 10.5GB/s
    fork_rate: 6GB/s
    connection_rate: 26GB/s
    nvlink_efficiency: 0.8
    drift: 2us
    nvls_latency: 8us
    nvls_step: 0.9us
    nvls_rate: 23GB/s
    p2p_setup: 4us
    p2p_peer: 0.4us
    p2p_ll_rate: 6GB/s
    p2p_rate: 21GB/s
    p2p_efficiency: 0.7
    tuner_ll_limit: 282GB/s
    trtllm-1.0:
      {launch: 4.5us, peer: 0.1us, barrier: 4us, handover: 2us, block_rate: 10GB/s,
       one_shot_efficiency: 0.65, two_shot_efficiency: 0.65, one_shot_limit_2: 1MiB,
       one_shot_limit_4: 1MiB, one_shot_limit_8: 1MiB, two_shot_limit_2: 8MiB,
       two_shot_limit_4: 1MiB, two_shot_limit_8: 1MiB}
    trtllm:
      {launch: 4.5us, peer: 0.1us, barrier: 4us, handover: 2us, block_rate: 10GB/s,
       one_shot_efficiency: 0.65, two_shot_efficiency: 0.65, one_shot_limit_2: 4MiB,
       one_shot_limit_4: 2MiB, one_shot_limit_8: 512KiB, two_shot_limit_2: 16MiB,
       two_shot_limit_4: 8MiB, two_shot_limit_8: 4MiB}
    vllm:
      {launch: 4.5us, peer: 0.1us, barrier: 4us, handover: 2us, block_rate: 10GB/s,
       one_shot_efficiency: 0.65, two_shot_efficiency: 0.65, one_shot_limit_2: 4MiB,
       one_shot_limit_4: 256KiB, one_shot_limit_8: 128KiB, two_shot_limit_2: 32MiB,
       two_shot_limit_4: 32MiB, two_shot_limit_8: 32MiB}
