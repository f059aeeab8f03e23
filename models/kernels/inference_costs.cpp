#include "models/kernels/inference_costs.hpp"

#include <algorithm>

namespace weft::models {
double inference_gemm_seconds(const GpuProfile& gpu, const GemmShape& shape,
                              std::optional<double> expert_speed, double speed) {
  GemmShape padded = shape;
  double arithmetic_speed = gpu.inference_gemm_speed;
  double efficiency = gpu.weight_efficiency;
  if (expert_speed) {
    padded.m += gpu.expert_padding;
    arithmetic_speed *= *expert_speed;
    efficiency *= gpu.expert_efficiency;
  }
  if (shape.weight_bytes > 0 && !is_quantized(shape.precision))
    efficiency *= gpu.widening_efficiency;
  const double arithmetic =
      gemm_work(gpu, padded, Clock::sustained).arithmetic_seconds / arithmetic_speed;
  const double reading = gemm_work(gpu, shape, Clock::sustained).bytes /
                         (gpu.memory_bandwidth.bytes_per_second() * efficiency);
  const double work =
      std::max(arithmetic, reading) + gpu.inference_exposed_memory * std::min(arithmetic, reading);
  return gpu.graph_gemm_latency + work / speed;
}

double cache_attention_seconds(const GpuProfile& gpu, const AttentionShape& shape, bool in_fp8,
                               double speed) {
  const double keys = shape.window > 0 ? std::min(shape.keys, shape.window) : shape.keys;
  const double values = shape.batch * keys * (shape.qk_dim + shape.v_dim);
  const double bytes = 2 * values * shape.kv_heads;
  const double reading = bytes / (gpu.memory_bandwidth.bytes_per_second() * gpu.cache_efficiency);
  const double converting = in_fp8 ? bytes / (gpu.multiprocessors * gpu.fp8_cache_rate) : 0;
  const double arithmetic = 2 * values * shape.heads * shape.queries /
                            (gpu.peak_flops(Precision::bf16) * gpu.attention_efficiency *
                             (in_fp8 ? gpu.fp8_attention_speed : 1));
  return gpu.decode_attention_latency + std::max({reading, converting, arithmetic}) / speed;
}

double small_kernel_seconds(const GpuProfile& gpu, double bytes) {
  return gpu.graph_latency + elementwise_seconds(gpu, bytes) - gpu.kernel_latency;
}

}  // namespace weft::models
