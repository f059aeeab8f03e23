# Llama 3 and 3.1 8B
# Source: config.json of meta-llama/Meta-Llama-3.1-8B on Hugging Face.
version: 1
model:
  layers: 32
  hidden: 4096
  ffn: 14336
  heads: 32
  kv_heads: 8
  head_dim: 128
  vocab: 128256
