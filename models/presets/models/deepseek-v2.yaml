# DeepSeek-V2 236B: 6 of 160 experts, latent attention
# Source: config.json of deepseek-ai/DeepSeek-V2 on Hugging Face.
version: 1
model:
  layers: 60
  hidden: 5120
  ffn: 12288
  heads: 128
  head_dim: 192  # 128, and 64 rotary
  vocab: 102400
  q_lora: 1536
  kv_lora: 512
  qk_rope_dim: 64
  v_head_dim: 128
  dense_layers: 1
  experts: 160
  top_k: 6
  expert_ffn: 1536
  shared_expert_ffn: 3072  # two experts
