# Runs an all-reduce with an algorithm from a file.
version: 1
cluster:
  preset: h100
  gpus: 4
collectives:
  rules:
    - {op: all_reduce, min_size: 1MiB, algorithm: algorithms/ring4.yaml}
workload:
  kind: collective
  op: all_reduce
  size: 256MiB
