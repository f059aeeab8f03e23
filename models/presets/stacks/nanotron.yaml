# Hugging Face's nanotron, as in the Ultra-Scale Playbook
version: 1
like: pytorch-fsdp
stack:
  fused_norm: true
  fused_qkv: true
  fused_gate: true
  async_tp_backward: true
  zero1_all_reduces: true
  collectives_hold_inputs: true
  separate_accumulators: true
  features: [zero1, ddp, 1f1b, gpipe, grad_reduce, alltoall]
  logit_bytes: 10  # measured: the logits, an fp32 copy, and that less its maximum
  step_overhead: 83640us  # fitted
  measured: true
runs:
  software: []
  defaults:
    dp_mode: zero1
    grad_dtype: fp32
    overlap_grad_reduce: false
    overlap_param_gather: false
