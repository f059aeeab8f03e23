# Two all-reduces at once, one on the even nodes and one on the odd, through oversubscribed leaves.
# Compare with `--backend analytical`, which gives each the network to itself.
version: 1
cluster:
  preset: h100
  gpus: 64
  fabric: {kind: fat_tree, ports_per_leaf: 16, oversubscription: 2}
workload:
  kind: collective
  op: all_reduce
  size: 1GiB
  groups:
    - 0-7,16-23,32-39,48-55
    - 8-15,24-31,40-47,56-63
