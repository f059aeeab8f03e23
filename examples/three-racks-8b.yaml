# Llama 3 8B, data-parallel over an irregular graph. docs/synthesis.md makes schedules for it.
version: 1
cluster: {file: clusters/three-racks.yaml}
workload:
  kind: training
  model: llama3-8b
  seq_length: 4096
  micro_batch: 1
  global_batch: 96
