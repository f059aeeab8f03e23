# Each GPU of one node sends 1 GB to the GPU in its place in another: GB/s is 1 / the step time.
version: 1
cluster:
  preset: h100
  gpus: 16
workload:
  kind: program
  programs:
    - ranks: 0-7
      ops: [{send: 1GB, to: self+8}]
    - ranks: 8-15
      ops: [{receive: 1GB, from: self-8}]
