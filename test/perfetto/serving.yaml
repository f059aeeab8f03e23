# Every step takes 10 ms, and a cache of 8,192 tokens takes 1 ms between the two GPUs.
cluster: {preset: ideal, gpus: 2, nic_bandwidth: 33.554432GB/s}
compute: {bf16_tflops: 1e9, memory_bandwidth: 1e6TB/s, multiprocessor_bandwidth: 1e6TB/s, host_slowness: 1}
workload:
  kind: serving
  model: {layers: 2, hidden: 512, ffn: 512, heads: 8, vocab: 128}
  engine: {step_gap: 10ms, launch_time: 0, step_host_time: 0, request_host_time: 0, intake_time: 0,
           tokenize_time: 0, response_time: 0}
  prefill: {replicas: 1}
  requests: {count: 2, input: 8192, output: 3}
  scheduler: {overlap: false}
