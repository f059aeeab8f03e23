# A PyTorch profile of eight data-parallel GPUs, replayed on 64. The profile is made up, and short
# enough to read. docs/traces.md describes every key.
version: 1
cluster:
  preset: h100
  gpus: 64
workload:
  kind: kineto
  path: traces/ddp-rank0.json   # or a folder with a file for each rank
  collectives: simulate         # with gpus: 8, `measured` gives the recorded 14 ms
  compute_speed: 1
