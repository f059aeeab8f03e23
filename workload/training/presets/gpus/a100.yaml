# A100 SXM 80 GB
# Peak rates are NVIDIA's, dense. The efficiencies are estimates.
version: 1
compute:
  bf16_tflops: 312
  fp8_tflops: 0
  fp4_tflops: 0
  multiprocessors: 108
  memory: 80GiB
  memory_bandwidth: 2039GB/s
  memory_reserved: 3GiB  # assumed: the driver, the CUDA context and NCCL's buffers
  gemm_workspace: 4MiB  # TransformerEngine's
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
  sustained_clock: 0.92
  sustained_clock_quantized: 0.92
  host_slowness: 1
  overlap_sensitivity: 1
