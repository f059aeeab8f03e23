version: 1
cluster: {preset: h100, gpus: 2}
workload:
  kind: serving
  model: llama3-8b
  requests: {count: 8, concurrency: 2, input: 256, output: 16}
