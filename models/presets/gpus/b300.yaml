# B300 in an HGX board
# Peak rates are NVIDIA's, dense. Kernel figures are fitted to tables from ai-dynamo/aiconfigurator
# (Apache-2.0), and sustained clocks to published runs; see tools/refit/plan.yaml.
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
  kernel_latency: 4.025us
  memory_efficiency: 0.74  # B200's, from SimuMax's bandwidth-bound kernels
  gemm_efficiency: 0.7943
  fp8_efficiency: 0.701
  fp8_block_efficiency: 0.7901
  fp4_efficiency: 0.4112
  gemm_ramp: 57.86
  gemm_tail: 0.009295
  gemm_exposed_memory: 0.1877
  group_latency: 4us
  attention_efficiency: 0.7557
  attention_ramp: 710.6
  attention_softmax: 212.1
  attention_tail: 1.332
  attention_backward_speed: 0.85
  flash2_speed: 0.3  # assumed
  sustained_clock: 0.8  # assumed
  sustained_clock_quantized: 0.9174
  sustained_clock_attention: 0.812
  speed_spread: 0.01
  host_slowness: 1
  overlap_sensitivity: 1
