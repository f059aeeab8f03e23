# B200 in an HGX board
version: 1
like: h100
compute:
  bf16_tflops: 2250  # measured
  fp8_tflops: 4500  # measured
  fp4_tflops: 9000  # measured
  multiprocessors: 148  # measured
  memory: 180GiB  # measured
  memory_bandwidth: 7700GB/s  # measured
  power: 1000W  # measured
  memory_efficiency: 0.74  # measured: by SimuMax's bandwidth-bound kernels
  gemm_efficiency: 0.7746  # fitted
  fp8_efficiency: 0.7414  # fitted
  fp8_block_efficiency: 0.7927  # fitted
  fp4_efficiency: 0.5775  # fitted
  gemm_ramp: 30.68  # fitted
  gemm_exposed_memory: 0.2528  # fitted
  attention_efficiency: 0.6277  # fitted
  attention_ramp: 715  # fitted
  attention_softmax: 302.2  # fitted
  attention_tail: 2.373  # fitted
  flash2_speed: 0.3  # assumed
  fp8_cache_rate: 42GB/s  # measured: read off aiconfigurator's tables, as is the next
  fp8_attention_speed: 1.3  # measured
  weight_efficiency: 0.7924  # fitted
  expert_arithmetic_speed: 0.5389  # fitted
  inference_gemm_speed: 0.8039  # fitted
  fp8_energy: 0.4034pJ  # fitted
  measured_gpus: 256  # measured
