# GPT-OSS 120B: 4 of 128 experts, a sliding window in every other layer
# Source: config.json of openai/gpt-oss-120b on Hugging Face.
version: 1
model:
  layers: 36
  hidden: 2880
  heads: 64
  kv_heads: 8
  head_dim: 64
  vocab: 201088
  linear_bias: true
  attention_sinks: true
  clamped_activation: true
  sliding_window: 128
  full_attention_every: 2
  experts: 128
  top_k: 4
  expert_ffn: 2880
