# Plain PyTorch modules with FSDP and FlashAttention-2, as in MosaicML's llm-foundry
version: 1
like: megatron-core
stack:
  attention: flash2
  fused_accumulation: false
runs:
  software: [fsdp, llm-foundry, pytorch]
  defaults:
    dp_mode: fsdp
    grad_dtype: bf16
    overlap_grad_reduce: true
    overlap_param_gather: true
