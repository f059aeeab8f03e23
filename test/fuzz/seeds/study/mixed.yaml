version: 1
scenario:
  cluster: {preset: h100, gpus: 16}
  workload: {kind: training, model: llama3-8b, seq_length: 2048, global_batch: 16}
set: {workload.model.layers: 4}
cases:
  - {name: plain}
  - {name: hashed, set: {cluster.fabric.routing: ecmp}, expect: {mfu: {min: 0.1}}}
zip:
  cluster.gpus: [8, 16]
  workload.global_batch: [8, 16]
sweep:
  workload.parallel: [{tp: 2}, {tp: 4}]
expect:
  step_time_s: {max: 20s}
  fits_in_memory: true
search: {cp: 1, pp: [1, 2], vp: 1, micro_batch: 1}
timeout: 10min
