# Mixtral 8x7B: 2 of 8 experts
# Source: config.json of mistralai/Mixtral-8x7B-v0.1 on Hugging Face.
version: 1
model:
  layers: 32
  hidden: 4096
  heads: 32
  kv_heads: 8
  head_dim: 128
  vocab: 32000
  experts: 8
  top_k: 2
  expert_ffn: 14336
