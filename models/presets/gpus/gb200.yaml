# B200 in a GB200 superchip
# Peak rates are NVIDIA's, dense. Kernel figures are fitted to tables from ai-dynamo/aiconfigurator
# (Apache-2.0), and sustained clocks to published runs; see tools/refit/plan.yaml.
version: 1
compute:
  bf16_tflops: 2500
  fp8_tflops: 5000
  fp4_tflops: 10000
  multiprocessors: 152
  memory: 189471MiB
  memory_bandwidth: 8000GB/s
  memory_reserved: 3GiB  # assumed: the driver, the CUDA context and NCCL's buffers
  gemm_workspace: 32MiB  # TransformerEngine's
  kernel_latency: 3.303us
  memory_efficiency: 0.74  # B200's, from SimuMax's bandwidth-bound kernels
  gemm_efficiency: 0.7337
  fp8_efficiency: 0.5919
  fp8_block_efficiency: 0.6794
  fp4_efficiency: 0.5132
  gemm_ramp: 30.96
  gemm_tail: 0.04304
  gemm_exposed_memory: 0.2696
  group_latency: 4us
  attention_efficiency: 0.5868
  attention_ramp: 646.3
  attention_softmax: 337.5
  attention_tail: 2.357
  attention_backward_speed: 0.85
  flash2_speed: 0.3  # assumed
  sustained_clock: 0.8  # assumed
  sustained_clock_quantized: 1.002
  sustained_clock_attention: 0.812
  speed_spread: 0.01
  host_slowness: 1.292
  overlap_sensitivity: 1
