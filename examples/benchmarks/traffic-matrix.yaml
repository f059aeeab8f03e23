# Four nodes exchange uneven amounts, with a row for each sender. The first is a hot spot.
version: 1
cluster:
  preset: h100
  gpus: 32
workload:
  kind: program
  groups: {heads: 0-31:8}
  programs:
    - ranks: 0-31:8
      ops:
        - group: heads
          alltoall:
            - [0, 100MB, 100MB, 100MB]
            - [500MB, 0, 100MB, 100MB]
            - [500MB, 100MB, 0, 100MB]
            - [500MB, 100MB, 100MB, 0]
