# NVIDIA NeMo of early 2024, whose attention is FlashAttention-2
version: 1
like: nemo
stack:
  attention: flash2
runs:
  software: [nemo 23., nemo 24.01, nemo 24.03]
