# H100 SXM
# Peak rates are NVIDIA's, dense. Kernel figures are fitted to tables from ai-dynamo/aiconfigurator
# (Apache-2.0) and MooreThreads/SimuMax, and the rest to published runs; see tools/refit/plan.yaml.
# Other GPUs take from here whatever they do not state.
version: 1
compute:
  bf16_tflops: 989  # measured
  fp8_tflops: 1978  # measured
  fp4_tflops: 0  # measured
  multiprocessors: 132  # measured
  memory: 80GiB  # measured
  memory_bandwidth: 3350GB/s  # measured
  power: 700W  # measured
  memory_reserved: 3GiB  # assumed: the driver, the CUDA context and NCCL's buffers
  gemm_workspace: 32MiB  # measured: TransformerEngine's
  memory_efficiency: 0.85  # assumed
  multiprocessor_bandwidth: 30.46GB/s  # fitted
  token_copy_rate: 21GB/s  # measured: read off aiconfigurator's rows of DeepEP with few multiprocessors
  kernel_latency: 3.557us  # fitted
  group_latency: 3.577us  # fitted
  gemm_efficiency: 0.8561  # fitted
  fp8_efficiency: 0.7453  # fitted
  fp8_block_efficiency: 0.6092  # fitted
  fp4_efficiency: 0.5  # assumed
  gemm_ramp: 116.3  # fitted
  gemm_tail: 0.01236  # fitted
  gemm_exposed_memory: 0.1569  # fitted
  attention_efficiency: 0.7155  # fitted
  attention_ramp: 576.9  # fitted
  attention_softmax: 86.64  # fitted
  attention_tail: 0.4737  # fitted
  attention_backward_speed: 1.019  # fitted
  flash2_speed: 0.5079  # fitted
  flash1_speed: 0.5285  # fitted
  graph_latency: 2.501us  # fitted
  graph_gemm_latency: 4.967us  # fitted
  decode_attention_latency: 10us  # measured: read off aiconfigurator's tables, as are the next three
  cache_efficiency: 0.85  # measured
  fp8_cache_rate: 20GB/s  # measured
  fp8_attention_speed: 1.2  # measured
  weight_efficiency: 0.846  # fitted
  inference_gemm_speed: 1.084  # fitted
  inference_exposed_memory: 0.2536  # fitted
  widening_efficiency: 0.715  # fitted
  expert_efficiency: 0.8555  # fitted
  expert_arithmetic_speed: 0.2939  # fitted
  grouped_arithmetic_speed: 0.8  # assumed: about that of training's grouped GEMMs
  expert_padding: 24.67  # fitted
  expert_skew: 1.521  # fitted
  gemm_energy: 1.188pJ  # fitted
  fp8_energy: 0.677pJ  # fitted
  fp4_energy: 0.2pJ  # assumed: half of Blackwell's in FP8
  attention_energy: 1.055pJ  # fitted
  power_exponent: 0.6486  # fitted
  speed_spread: 0.0239  # fitted
  host_slowness: 1  # assumed
  overlap_sensitivity: 1  # assumed
  machine_error: 0.062  # fitted
  measured_gpus: 2304  # measured
  serving_measured: true
