# Megatron-Core 0.14 with TransformerEngine 2
# Fitted to the published runs that docs/accuracy.md lists. Other stacks take from here whatever they
# do not state.
version: 1
stack:
  attention: fused
  dropout: false
  fused_norm: true
  fused_pointwise: true
  fused_loss: true
  fused_qkv: true
  fused_gate: true
  fused_accumulation: true
  fused_latent_rotary: false
  recompute_stops_early: false
  scatter_pipeline_sends: false
  async_tp_backward: true
  collectives_hold_inputs: false
  gathers_logits: false
  zero1_all_reduces: false
  separate_accumulators: false
  features: [zero1, ddp, zero2, fsdp, 1f1b, interleaved, tp, grad_reduce, param_gather, p2p, moe_a2a,
             alltoall, deepep, tp_above_kv_heads, recompute_parts]
  bucket_parameters: 40000000  # measured
  logit_bytes: 6  # measured: the logits, and an fp32 copy that is changed in place
  tp_overlap_buffers: 10  # measured: four forward and six backward
  allocator_slack: 0.04806  # fitted
  allocator_margin: 0  # assumed: its tensors are predicted within 1%
  kernel_launch: 78.98us  # fitted
  collective_launch: auto
  collective_wait: 0  # assumed
  expert_launch: 34.87us  # fitted
  sync_stall: 545.9us  # fitted
  micro_batch_overhead: 1244us  # fitted
  step_overhead: 10000us  # assumed
  gemm_speed: 1  # assumed
  expert_gemm_speed: 0.826  # fitted
  mx_gemm_speed: 0.9202  # fitted
  fp4_gemm_speed: 1.176  # fitted
  attention_speed: 1  # assumed
  elementwise_speed: 1  # assumed
  quantization_speed: 1.129  # fitted
  routing_speed: 1  # assumed
  optimizer_speed: 1.095  # fitted
  tp_overlap_slowdown: 0.282  # fitted
  collective_slowdown: 0.2  # assumed: NCCL takes about a sixth of the multiprocessors
  send_slowdown: 0.05  # assumed
  measured: true
  software_error: 0.094  # fitted
  layout_error: 0.06  # fitted
  expert_error: 0.102  # fitted
  waiting_error: 0.218  # fitted
# How `weft score` reads a table of runs: words in `software` that select this stack, and what
# an empty cell means.
runs:
  software: [megatron-core, megatron core, mcore]
  defaults:
    dp_mode: zero1
    precision: bf16
    grad_dtype: fp32
    sequence_parallel: true
    tied_embeddings: false
    overlap_tp: false
    overlap_grad_reduce: false
    overlap_param_gather: false
    overlap_p2p: true
