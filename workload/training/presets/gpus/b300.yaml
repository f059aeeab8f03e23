# B300 in an HGX board
# Peak rates are NVIDIA's, dense. The efficiencies are estimates.
version: 1
compute:
  bf16_tflops: 2250
  fp8_tflops: 4500
  fp4_tflops: 14000
  multiprocessors: 148
  memory: 275040MiB
  memory_bandwidth: 7750GB/s
  memory_reserved: 3GiB  # assumed: the driver, the CUDA context and NCCL's buffers
  gemm_workspace: 32MiB  # TransformerEngine's
  kernel_latency: 4us
  memory_efficiency: 0.8
  gemm_efficiency: 0.82
  fp8_efficiency: 0.72
  fp8_block_efficiency: 0.62
  fp4_efficiency: 0.65
  gemm_ramp: 100
  gemm_tail: 0.4
  gemm_exposed_memory: 0.2
  group_latency: 2us
  attention_efficiency: 0.7
  attention_ramp: 200
  attention_softmax: 40
  attention_tail: 0.5
  attention_backward_speed: 0.85
  flash2_speed: 1
  sustained_clock: 0.78
  sustained_clock_quantized: 0.78
  host_slowness: 1
  overlap_sensitivity: 1
