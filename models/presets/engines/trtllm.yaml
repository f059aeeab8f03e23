# TensorRT-LLM, with its PyTorch backend
version: 1
like: vllm
engine:
  fused_all_reduce: true
  trims_cache: false  # unless it is given max_attention_window
  logit_bytes: 8  # assumed
  launch_time: 46.28us  # fitted
  step_gap: 264.8us  # fitted
scheduler:
  max_batch: 2048  # measured
  chunked_prefill: false
  admission: whole
  block_size: 32  # measured
  memory_fraction_of: free
  graph_prompts: false
