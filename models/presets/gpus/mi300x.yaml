# MI300X
# Peak rates are AMD's, dense. No table of its kernels is published, so two efficiencies are fitted to
# three runs on MI325X, which has the same chip.
version: 1
like: h100
compute:
  bf16_tflops: 1307  # measured
  fp8_tflops: 2615  # measured
  multiprocessors: 304  # measured
  memory: 192GiB  # measured
  memory_bandwidth: 5300GB/s  # measured
  power: 750W  # measured
  gemm_efficiency: 0.4993  # fitted
  fp8_efficiency: 0.4904  # fitted
  fp8_block_efficiency: 0.4  # assumed
  attention_efficiency: 0.4  # assumed
  flash2_speed: 1  # assumed: AMD's port of it is its best
  machine_error: 0.2  # assumed
  measured_gpus: 0  # measured
  inference_gemm_speed: 1  # assumed
  serving_measured: false
