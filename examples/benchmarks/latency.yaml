# 500 round trips between two nodes. A millisecond of the step is a microsecond of latency.
version: 1
cluster:
  preset: h100
  gpus: 16
workload:
  kind: program
  programs:
    - ranks: 0
      ops:
        - repeat: 500
          ops: [{send: 8B, to: 8}, {receive: 8B, from: 8}]
    - ranks: 8
      ops:
        - repeat: 500
          ops: [{receive: 8B, from: 0}, {send: 8B, to: 0}]
