# What do two jobs that share spines cost each other? docs/studies.md has the finding.
version: 1
scenario:
  cluster:
    preset: h100
    gpus: 256
    fabric: {kind: fat_tree, oversubscription: 4}
  jobs:
    - name: dense
      gpus: 128
      workload: {kind: training, model: llama3-70b, seq_length: 4096, micro_batch: 1,
                 global_batch: 64, parallel: {tp: 8}, placement: random}
    - name: experts
      gpus: 128
      workload: {kind: training, model: qwen3-30b-a3b, seq_length: 4096, micro_batch: 1,
                 global_batch: 256, parallel: {ep: 64}, placement: random}
cases:
  - name: scattered
  - name: packed
    set: {jobs.0.workload.placement: packed, jobs.1.workload.placement: packed}
  - name: full spine
    set: {cluster.fabric.oversubscription: 1}
