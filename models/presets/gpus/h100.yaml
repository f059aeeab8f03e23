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
  multiprocessor_bandwidth: 32.96GB/s  # fitted
  token_copy_rate: 21GB/s  # measured: read off aiconfigurator's rows of DeepEP with few multiprocessors
  kernel_latency: 3.557us  # fitted
  group_latency: 3.579us  # fitted
  gemm_efficiency: 0.8561  # fitted
  fp8_efficiency: 0.7453  # fitted
  fp8_block_efficiency: 0.6092  # fitted
  fp4_efficiency: 0.5  # assumed
  gemm_ramp: 116.7  # fitted
  gemm_tail: 0.01314  # fitted
  gemm_exposed_memory: 0.1552  # fitted
  attention_efficiency: 0.7155  # fitted
  attention_ramp: 576.9  # fitted
  attention_softmax: 86.64  # fitted
  attention_tail: 0.4737  # fitted
  attention_backward_speed: 0.997  # fitted
  flash2_speed: 0.4795  # fitted
  flash1_speed: 0.5427  # fitted
  gemm_energy: 1.154pJ  # fitted
  fp8_energy: 0.6686pJ  # fitted
  fp4_energy: 0.3pJ  # assumed
  attention_energy: 0.9882pJ  # fitted
  power_exponent: 0.6868  # fitted
  speed_spread: 0.02723  # fitted
  host_slowness: 1  # assumed
  overlap_sensitivity: 1  # assumed
  machine_error: 0.117  # fitted
  measured_gpus: 2304  # measured
