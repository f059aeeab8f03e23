# Llama 3 and 3.1 70B
# Source: config.json of meta-llama/Meta-Llama-3.1-70B on Hugging Face.
version: 1
model:
  layers: 80
  hidden: 8192
  ffn: 28672
  heads: 64
  kv_heads: 8
  head_dim: 128
  vocab: 128256
