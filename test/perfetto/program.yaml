# 50 MB takes 1 ms between two ideal GPUs, and a ring all-reduce of 100 MB takes 2 ms:
#
#   ms      0         1         2    2.5   3         4    4.5          6.5
#   rank 0  | produce | send    | produce  | send    | wait | all_reduce |
#   rank 1  | wait    | receive | use| wait| receive | use  | all_reduce |
version: 1
cluster: {preset: ideal, gpus: 2}
collectives:
  rules: [{op: all_reduce, algorithm: ring}]
workload:
  kind: program
  programs:
    - ranks: 0
      ops:
        - repeat: 2
          name: round
          ops: [{compute: 1ms, name: produce}, {send: 50MB, to: 1}]
        - {all_reduce: 100MB}
    - ranks: 1
      ops:
        - repeat: 2
          ops: [{receive: 50MB, from: 0}, {compute: 0.5ms, name: use}]
        - {all_reduce: 100MB}
