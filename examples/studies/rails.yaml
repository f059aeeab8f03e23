# Is a spine that joins the rails worth its price? docs/studies.md has the finding.
version: 1
scenario:
  cluster:
    preset: h100
    gpus: 512
    prices: {nic: 1500, switch: 30000, cable: 1200}  # round figures, not quotes
  workload:
    kind: training
    seq_length: 4096
    micro_batch: 1
    global_batch: 1024
cases:
  - name: dense
    set: {workload.model: llama3-70b, workload.parallel: {tp: 8, pp: 2}}
  - name: experts
    set: {workload.model: qwen3-30b-a3b, workload.parallel: {ep: 64}}
sweep:
  cluster.fabric.oversubscription: [1, 4]
  cluster.fabric.kind: [fat_tree, rail_optimized, rail_only]
