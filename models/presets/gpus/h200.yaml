# H200 SXM
# Peak rates are NVIDIA's, dense. Kernel figures are fitted to tables from ai-dynamo/aiconfigurator
# (Apache-2.0), and sustained clocks to published runs on H100; see tools/refit/plan.yaml.
version: 1
compute:
  bf16_tflops: 989
  fp8_tflops: 1978
  fp4_tflops: 0
  multiprocessors: 132
  memory: 141GiB
  memory_bandwidth: 4800GB/s
  memory_reserved: 3GiB  # assumed: the driver, the CUDA context and NCCL's buffers
  gemm_workspace: 32MiB  # TransformerEngine's
  kernel_latency: 3.828us
  memory_efficiency: 0.85  # assumed
  gemm_efficiency: 0.8558
  fp8_efficiency: 0.712
  fp8_block_efficiency: 0.5869
  fp4_efficiency: 0.6
  gemm_ramp: 107.6
  gemm_tail: 0.02394
  gemm_exposed_memory: 0.1208
  group_latency: 4us
  attention_efficiency: 0.6928
  attention_ramp: 532.6
  attention_softmax: 88.17
  attention_tail: 0.3891
  attention_backward_speed: 0.85
  flash2_speed: 0.4457
  sustained_clock: 0.75
  sustained_clock_quantized: 0.7755
  sustained_clock_attention: 1.2
  speed_spread: 0.01
  host_slowness: 1
  overlap_sensitivity: 1
