cluster: {preset: h100, gpus: 4}
workload:
  kind: serving
  model: {preset: mixtral-8x7b, layers: 2}
  engine: sglang
  prefill: {parallel: {tp: 2}}
  parallel: {ep: 2}
  scheduler: {cache_tokens: 400}
  router: cache_aware
  speculative: {draft_tokens: 2}
  requests: {count: 12, concurrency: 6, input: {min: 70, max: 90}, output: 30, shared_prefix: {tokens: 64}}
  limits: {ttft: 1s}
