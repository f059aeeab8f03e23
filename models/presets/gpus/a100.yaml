# A100 SXM 80 GB
# Peak rates are NVIDIA's, dense. Kernel figures are fitted to tables from ai-dynamo/aiconfigurator
# (Apache-2.0), and sustained clocks to published runs; see tools/refit/plan.yaml.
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
  kernel_latency: 7.312us
  memory_efficiency: 0.85  # assumed
  gemm_efficiency: 0.8735
  fp8_efficiency: 0.7
  fp8_block_efficiency: 0.6
  fp4_efficiency: 0.6
  gemm_ramp: 83.28
  gemm_tail: 0.03143
  gemm_exposed_memory: 0.1974
  group_latency: 4us
  attention_efficiency: 0.6895
  attention_ramp: 175
  attention_softmax: 100
  attention_tail: 2.165
  attention_backward_speed: 0.85
  flash2_speed: 1
  sustained_clock: 0.9989
  sustained_clock_quantized: 0.85
  sustained_clock_attention: 1
  speed_spread: 0.01
  host_slowness: 1
  overlap_sensitivity: 1
