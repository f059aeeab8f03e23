# B200 in an HGX board
# Peak rates are NVIDIA's, dense. Kernel figures are fitted to tables from ai-dynamo/aiconfigurator
# and MooreThreads/SimuMax, and sustained clocks to published runs; see tools/refit/plan.yaml.
version: 1
compute:
  bf16_tflops: 2250
  fp8_tflops: 4500
  fp4_tflops: 9000
  multiprocessors: 148
  memory: 180GiB
  memory_bandwidth: 7700GB/s
  memory_reserved: 3GiB  # assumed: the driver, the CUDA context and NCCL's buffers
  gemm_workspace: 32MiB  # TransformerEngine's
  kernel_latency: 3.397us
  memory_efficiency: 0.74  # B200's, from SimuMax's bandwidth-bound kernels
  gemm_efficiency: 0.7481
  fp8_efficiency: 0.6542
  fp8_block_efficiency: 0.7057
  fp4_efficiency: 0.5295
  gemm_ramp: 38.62
  gemm_tail: 0.02281
  gemm_exposed_memory: 0.2549
  group_latency: 3.7us
  attention_efficiency: 0.6116
  attention_ramp: 646.1
  attention_softmax: 347.4
  attention_tail: 2.034
  attention_backward_speed: 0.85
  flash2_speed: 0.3  # assumed
  sustained_clock: 0.6492
  sustained_clock_quantized: 0.9174
  sustained_clock_attention: 0.7838
  speed_spread: 0.01
  host_slowness: 1
  overlap_sensitivity: 1
