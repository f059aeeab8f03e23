# DeepEP's dispatch and combine with DeepSeek-V3's shapes, on four nodes.
version: 1
cluster:
  preset: h200
  gpus: 32
workload:
  kind: moe
  tokens: 4096  # on each GPU
  hidden: 7168
  experts: 256
  top_k: 8
