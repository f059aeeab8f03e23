# GPT-3 175B
# Source: Brown et al., Language Models are Few-Shot Learners (2020), table 2.1.
version: 1
model:
  layers: 96
  hidden: 12288
  ffn: 49152
  heads: 96
  head_dim: 128
  vocab: 50257
  mlp: gelu
  tied_embeddings: true
  learned_positions: 2048
  linear_bias: true
  norm_bias: true
