# SGLang
version: 1
like: vllm
engine:
  logit_bytes: 8  # assumed
  launch_time: 52.94us  # fitted
scheduler:
  max_batch: 4096  # measured: the most that it derives from the cache's size
  mixed_steps: false
  admission: estimate
  block_size: 1  # measured
  memory_fraction: 0.85  # assumed: it derives about this
  memory_fraction_of: weights_and_cache
  graph_prompts: false
