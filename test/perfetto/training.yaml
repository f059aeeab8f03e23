# Four stages of two layers, and 16 / 2 = 8 micro-batches.
version: 1
cluster: {preset: h100, gpus: 16}
workload:
  kind: training
  model: {preset: llama3-8b, layers: 8}
  seq_length: 2048
  micro_batch: 1
  global_batch: 16
  precision: bf16
  parallel: {tp: 2, pp: 4}
