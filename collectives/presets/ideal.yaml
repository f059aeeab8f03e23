# No software or protocol overhead
version: 1
collectives:
  profile:
    generation: ideal
    channels: 4  # assumed
    nvls_channels: 4  # assumed
    launch: 0  # assumed
    channel_start: 0  # assumed
    simple_setup: 0  # assumed
    ll_hop: 0  # assumed
    ll128_hop: 0  # assumed
    simple_hop: 0  # assumed
    ll_rate: unlimited  # assumed
    ll128_rate: unlimited  # assumed
    simple_rate: unlimited  # assumed
    copy_rate: unlimited  # assumed
    tree_rate: unlimited  # assumed
    fork_rate: unlimited  # assumed
    connection_rate: unlimited  # assumed
    nvlink_efficiency: 1  # assumed
    ll128_efficiency: 1  # assumed
    drift: 0  # assumed
    nvls_latency: 0  # assumed
    nvls_step: 0  # assumed
    nvls_rate: unlimited  # assumed
    p2p_setup: 0  # assumed
    p2p_peer: 0  # assumed
    p2p_ll_rate: unlimited  # assumed
    p2p_rate: unlimited  # assumed
    p2p_efficiency: 1  # assumed
    tuner_ll_limit: unlimited  # assumed
    trtllm-1.0:
      launch: 0  # assumed
      peer: 0  # assumed
      barrier: 0  # assumed
      handover: 0  # assumed
      block_rate: unlimited  # assumed
      one_shot_efficiency: 1  # assumed
      two_shot_efficiency: 1  # assumed
      one_shot_limit_2: 1MiB  # assumed
      one_shot_limit_4: 1MiB  # assumed
      one_shot_limit_8: 1MiB  # assumed
      two_shot_limit_2: 8MiB  # assumed
      two_shot_limit_4: 1MiB  # assumed
      two_shot_limit_8: 1MiB  # assumed
    trtllm:
      like: trtllm-1.0
      one_shot_limit_2: 4MiB  # assumed
      one_shot_limit_4: 2MiB  # assumed
      one_shot_limit_8: 512KiB  # assumed
      two_shot_limit_2: 16MiB  # assumed
      two_shot_limit_4: 8MiB  # assumed
      two_shot_limit_8: 4MiB  # assumed
    vllm:
      like: trtllm-1.0
      handover: 0  # assumed
      one_shot_limit_2: 4MiB  # assumed
      one_shot_limit_4: 256KiB  # assumed
      one_shot_limit_8: 128KiB  # assumed
      two_shot_limit_2: 32MiB  # assumed
      two_shot_limit_4: 32MiB  # assumed
      two_shot_limit_8: 32MiB  # assumed
    infiniband:
      latency: 0  # assumed
      flush: 0  # assumed
      message: 0  # assumed
      ll_message: 0  # assumed
      peer: 0  # assumed
      ll_rate: unlimited  # assumed
      eager_limit: 0B  # assumed
      rendezvous: 0  # assumed
      efficiency: 1  # assumed
      p2p_efficiency: 1  # assumed
      sharp_efficiency: 1  # assumed
    roce:
      like: infiniband
      latency: 0  # assumed
    efa:
      like: infiniband
      latency: 0  # assumed
      message: 0  # assumed
      ll_message: 0  # assumed
      peer: 0  # assumed
      efficiency: 1  # assumed
      p2p_efficiency: 1  # assumed
    slingshot:
      like: infiniband
      latency: 0  # assumed
      ll_message: 0  # assumed
      eager_limit: 0B  # assumed
      rendezvous: 0  # assumed
      peer: 0  # assumed
      ll_rate: unlimited  # assumed
      efficiency: 1  # assumed
      p2p_efficiency: 1  # assumed
    pcie:
      latency: 0  # assumed
      rate: unlimited  # assumed
      efficiency: 1  # assumed
