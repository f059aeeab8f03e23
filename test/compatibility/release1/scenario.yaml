version: 1
cluster:
  file: cluster.yaml
  gpus: 8
  faults:
    - {gpu: 1, speed: 0.8}
    - {nic: node1/nic0, speed: 0.5}
collectives:
  library: nccl
  pxn: true
  rules:
    - {group: dp, op: reduce_scatter, min_size: 1MiB, algorithm: ring, protocol: simple}
workload:
  kind: training
  model: {preset: llama3-8b, layers: 4}
  stack: megatron-core
  seq_length: 2048
  micro_batch: 1
  global_batch: 8
  precision: bf16
  parallel: {tp: 2, pp: 2}
  data_parallel: zero1
  grad_dtype: fp32
  recompute: [mlp_act]
  overlap: [p2p]
  placement: packed
simulation:
  backend: flow
  fold: true
  seed: 7
