# Rubin in a VR200 superchip (projected)
# Peak rates and power are from announcements, and unconfirmed.
version: 1
like: gb300
compute:
  bf16_tflops: 4000  # assumed
  fp8_tflops: 17500  # assumed
  fp4_tflops: 35000  # assumed
  multiprocessors: 224  # assumed
  memory: 288GB  # assumed
  memory_bandwidth: 22000GB/s  # assumed
  power: 2300W  # assumed
  multiprocessor_bandwidth: 50GB/s  # assumed: it keeps Blackwell's share of the memory's rate
  fp8_energy: 0.3pJ  # assumed
  fp4_energy: 0.15pJ  # assumed
  machine_error: 0.3  # assumed
  measured_gpus: 0  # measured
