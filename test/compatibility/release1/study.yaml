version: 1
scenario: scenario.yaml
set: {workload.global_batch: 4}
cases:
  - name: hashed
    sweep: {cluster.fabric.queue_pairs: [1, 4]}
  - name: adaptive
    set: {cluster.fabric.routing: adaptive, cluster.fabric.queue_pairs: 1}
zip:
  workload.seq_length: [1024, 2048]
  workload.micro_batch: [2, 1]
expect:
  step_time_s: {min: 1us, max: 100}
  fits_in_memory: true
timeout: 10min
