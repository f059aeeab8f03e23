# One decode step of Llama 3 70B on one node, as vLLM runs it.
version: 1
cluster:
  preset: h100
  gpus: 8
workload:
  kind: inference
  model: llama3-70b
  phase: decode
  batch: 64
  context: 4096
  parallel: {tp: 8}
