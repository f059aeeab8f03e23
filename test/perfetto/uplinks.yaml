# Three leaves of two GPUs, each with one uplink to the spines, and every link moves 50 MB in 1 ms.
# Ranks 0 and 1 share the first leaf's uplink until the shorter message ends:
#
#   ms            0         2         3
#   rank 0 to 2   | 50%     | 100%    |
#   rank 1 to 4   | 50%     |
version: 1
cluster:
  preset: ideal
  gpus: 6
  fabric: {kind: fat_tree, radix: 4, oversubscription: 2}
workload:
  kind: program
  programs:
    - {ranks: 0, ops: [{send: 100MB, to: 2}]}
    - {ranks: 1, ops: [{send: 50MB, to: 4}]}
    - {ranks: 2, ops: [{receive: 100MB, from: 0}]}
    - {ranks: 4, ops: [{receive: 50MB, from: 1}]}
    - {ranks: "3,5", ops: [{compute: 1ms}]}
