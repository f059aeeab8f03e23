# MosaicML's llm-foundry of 2023, with its Triton kernel of FlashAttention-1
version: 1
like: pytorch-fsdp
stack:
  attention: flash1
  fused_loss: true
  fused_qkv: true
  elementwise_speed: 0.4657  # fitted
  allocator_margin: 0  # assumed: its published runs fit with none to spare
  measured: true
runs:
  software: [mosaic]
