# H100 SXM
# Peak rates are NVIDIA's, dense. Kernel figures are fitted to tables from ai-dynamo/aiconfigurator
# (Apache-2.0), and sustained clocks to published runs; see tools/refit/plan.yaml.
version: 1
compute:
  bf16_tflops: 989
  fp8_tflops: 1978
  fp4_tflops: 0
  multiprocessors: 132
  memory: 80GiB
  memory_bandwidth: 3350GB/s
  memory_reserved: 3GiB  # assumed: the driver, the CUDA context and NCCL's buffers
  gemm_workspace: 32MiB  # TransformerEngine's
  kernel_latency: 3.649us
  memory_efficiency: 0.85  # assumed
  gemm_efficiency: 0.8642
  fp8_efficiency: 0.7353
  fp8_block_efficiency: 0.6111
  fp4_efficiency: 0.6
  gemm_ramp: 129
  gemm_tail: 0.04082
  gemm_exposed_memory: 0.1121
  group_latency: 4us
  attention_efficiency: 0.7073
  attention_ramp: 587.9
  attention_softmax: 84.84
  attention_tail: 0.3969
  attention_backward_speed: 0.85
  flash2_speed: 0.4457
  sustained_clock: 0.75
  sustained_clock_quantized: 0.7755
  sustained_clock_attention: 1.2
  speed_spread: 0.01
  host_slowness: 1
  overlap_sensitivity: 1
