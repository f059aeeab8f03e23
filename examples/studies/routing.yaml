# What do hash collisions cost? Data-parallel rings cross the spines of a non-blocking fat tree.
# docs/studies.md has the finding.
version: 1
scenario:
  cluster:
    preset: h100
    gpus: 256
    fabric: {kind: fat_tree, routing: ecmp, queue_pairs: 1}
  workload:
    kind: training
    model: llama3-70b
    seq_length: 4096
    micro_batch: 1
    global_batch: 128
    parallel: {tp: 8}
    placement: random
cases:
  - name: ecmp
    sweep: {cluster.fabric.queue_pairs: [1, 4, 16]}
  - name: adaptive
    set: {cluster.fabric.routing: adaptive}
  - name: packed
    set: {workload.placement: packed}
