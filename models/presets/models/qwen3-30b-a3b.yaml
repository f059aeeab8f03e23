# Qwen3 30B-A3B: 8 of 128 experts
# Source: config.json of Qwen/Qwen3-30B-A3B on Hugging Face.
version: 1
model:
  layers: 48
  hidden: 2048
  heads: 32
  kv_heads: 4
  head_dim: 128
  vocab: 151936
  qk_norm: true
  experts: 128
  top_k: 8
  expert_ffn: 768
