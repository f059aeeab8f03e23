# What does a rack-wide NVLink domain buy a mixture of experts? docs/studies.md has the finding.
version: 1
scenario:
  cluster:
    preset: gb200
    gpus: 288
  workload:
    kind: training
    model: {preset: qwen3-235b-a22b, experts: 144}  # so that experts divide among 72 GPUs
    seq_length: 4096
    micro_batch: 1
    global_batch: 2304
    parallel: {pp: 2, ep: 72}
sweep:
  cluster.nodes_per_domain: [2, 18]  # 8 GPUs, and 72
