# Rubin in a VR200 superchip (projected)
# Peak rates are from NVIDIA's announcements, and unconfirmed. The fitted figures are those of GB300.
version: 1
compute:
  bf16_tflops: 4000
  fp8_tflops: 17500
  fp4_tflops: 35000
  multiprocessors: 224
  memory: 288GB
  memory_bandwidth: 22000GB/s
  memory_reserved: 3GiB  # assumed: the driver, the CUDA context and NCCL's buffers
  gemm_workspace: 32MiB  # TransformerEngine's
  kernel_latency: 4.128us
  memory_efficiency: 0.8  # B200's, from SimuMax's bandwidth-bound kernels
  gemm_efficiency: 0.8333
  fp8_efficiency: 0.7217
  fp8_block_efficiency: 0.7801
  fp4_efficiency: 0.4199
  gemm_ramp: 19.66
  gemm_tail: 0.01387
  gemm_exposed_memory: 0.2497
  group_latency: 4us
  attention_efficiency: 0.7619
  attention_ramp: 733.6
  attention_softmax: 245.3
  attention_tail: 1.748
  attention_backward_speed: 0.85
  flash2_speed: 0.3  # assumed
  sustained_clock: 0.8  # assumed
  sustained_clock_quantized: 1.046
  sustained_clock_attention: 0.812
  speed_spread: 0.01
  host_slowness: 1.292
  overlap_sensitivity: 1
