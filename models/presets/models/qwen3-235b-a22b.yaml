# Qwen3 235B-A22B: 8 of 128 experts
# Source: config.json of Qwen/Qwen3-235B-A22B on Hugging Face.
version: 1
model:
  layers: 94
  hidden: 4096
  heads: 64
  kv_heads: 4
  head_dim: 128
  vocab: 151936
  qk_norm: true
  experts: 128
  top_k: 8
  expert_ffn: 1536
