# vLLM V1
# Fitted to the published runs that docs/accuracy.md lists. Other engines take from here whatever they
# do not state.
version: 1
engine:
  fused_all_reduce: false
  trims_cache: true
  logit_bytes: 36  # assumed: it rehearses top-k and top-p sampling, with copies in fp32
  launch_time: 29.7us  # fitted
  expert_launch_time: 57.68us  # fitted
  exchange_wait: 2.224us  # fitted
  step_gap: 610us  # fitted
  step_host_time: 968.8us  # fitted
  request_host_time: 18.03us  # fitted
  intake_time: 2133us  # fitted
  tokenize_time: 2.549us  # fitted
  chunk_time: 40.7us  # fitted
  response_time: 3016us  # fitted
scheduler:
  max_batch: 1024  # measured
  max_tokens: 8192  # measured
  mixed_steps: true
  chunked_prefill: true
  admission: prompt
  block_size: 16  # measured
  memory_fraction: 0.9  # measured
  memory_fraction_of: all
  prefix_cache: true
  overlap: true
  graph_tokens: 512  # measured
  graph_prompts: true
