# One step of Llama 3 8B on two H100 nodes over RoCE, packet by packet.
version: 1
cluster:
  preset: h100
  gpus: 16
  transport: roce            # PFC, ECN and DCQCN; see docs/packets.md for the rest
workload:
  kind: training
  model: llama3-8b
  seq_length: 8192
  micro_batch: 1
  global_batch: 32
  precision: bf16
  parallel: {tp: 2}
simulation:
  backend: packet
