cluster:
  preset: h100
  gpus: 16
  fabric: {kind: fat_tree, ports_per_leaf: 8, oversubscription: 2, routing: ecmp}
  faults: [{gpu: 3, speed: 0.8}, {nic: 9, speed: 0.5, at: 1ms}]
collectives:
  rules: [{group: dp, op: reduce_scatter, algorithm: ring, protocol: simple}]
workload:
  kind: training
  model: {layers: 4, hidden: 256, ffn: 1024, heads: 4, vocab: 1024, experts: 4, top_k: 2, expert_ffn: 128}
  seq_length: 128
  global_batch: 8
  parallel: {tp: 2, pp: 2, ep: 2}
  pipeline_layout: "Et|t*3,L"
  overlap: [grad_reduce]
