# Aleph Alpha's Scaling, as its source reads. Nothing is fitted to its runs
version: 1
like: pytorch-fsdp
stack:
  fused_qkv: true
  gathers_logits: true
  zero1_all_reduces: true
  recompute_stops_early: false
  features: [zero1, ddp, 1f1b, alltoall]
  logit_bytes: 14  # measured: as in PyTorch, and the pipeline keeps the 16-bit logits
runs:
  software: [pytorch (aa-scaling)]
  defaults:
    dp_mode: zero1
    overlap_grad_reduce: false
    overlap_param_gather: false
