# Plain PyTorch modules, with FSDP or another sharding, and FlashAttention-2
version: 1
like: megatron-core
stack:
  attention: flash2
  fused_norm: false
  fused_pointwise: false
  fused_loss: false
  fused_qkv: false
  fused_gate: false
  async_tp_backward: false
  fused_accumulation: false
  recompute_stops_early: true
  features: [fsdp, ddp, zero1, zero2, sharded_experts, 1f1b, grad_reduce, param_gather, alltoall]
  logit_bytes: 12  # measured: log-probabilities and two gradients, all in fp32
  tp_overlap_buffers: 1  # measured: one workspace of symmetric memory
  allocator_slack: 0.027  # fitted
  allocator_margin: 0.07836  # fitted
  kernel_launch: 49.86us  # fitted
  quantization_speed: 0.935  # fitted
  measured: false
  layout_error: 0.084  # fitted
runs:
  software: [fsdp, pytorch]
  defaults:
    dp_mode: fsdp
    grad_dtype: bf16
    overlap_grad_reduce: true
    overlap_param_gather: true
