# Is a spine that joins the rails worth its price? Vary cluster.fabric.kind: rail_optimized,
# fat_tree, rail_only. docs/studies.md has the finding.
version: 1
cluster:
  preset: h100
  gpus: 512
  fabric: {kind: rail_optimized}
  prices: {nic: 1500, switch: 30000, cable: 1200}  # round figures, not quotes
workload:
  kind: training
  model: llama3-70b  # or qwen3-30b-a3b, with parallel: {ep: 64}
  seq_length: 4096
  micro_batch: 1
  global_batch: 1024
  parallel: {tp: 8, pp: 2}
