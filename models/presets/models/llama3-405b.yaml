# Llama 3.1 405B
# Source: config.json of meta-llama/Meta-Llama-3.1-405B on Hugging Face.
version: 1
model:
  layers: 126
  hidden: 16384
  ffn: 53248
  heads: 128
  kv_heads: 8
  head_dim: 128
  vocab: 128256
