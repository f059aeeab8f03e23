#include "models/kernels/kernel_costs.hpp"

#include <algorithm>
#include <cmath>

namespace weft::models {
namespace {

// The tiles that one multiprocessor works on. Libraries choose among several; these are typical.
constexpr double gemm_tile_elements = 128 * 256;
constexpr double attention_tile_queries = 128;
constexpr double attention_backward_flops = 2.5;  // five products, where forward has two
constexpr double attention_kernels = 3;        // the main one, and those that prepare and convert
constexpr double usual_attention_width = 256;  // heads of 128, at which efficiency is stated
constexpr double boost_seconds = 0.015;        // the kernel length at which half the boost is gone

double gemm_efficiency(const GpuProfile& gpu, Precision precision) {
  if (!is_quantized(precision)) return gpu.gemm_efficiency;
  if (precision == Precision::nvfp4) return gpu.fp4_efficiency;
  return precision == Precision::fp8_block ? gpu.fp8_block_efficiency : gpu.fp8_efficiency;
}

/// Stretches arithmetic that takes `seconds` at boost clocks. A long kernel reaches the power limit
/// even in a burst.
double throttled(double seconds, double sustained, Clock clock) {
  const double boosted = clock == Clock::burst ? boost_seconds / (boost_seconds + seconds) : 0;
  return seconds / (sustained + boosted * (1 - sustained));
}

/// Where arithmetic at `flops` would draw more than the limit, the clock falls until it does not.
double clock_under_limit(const GpuProfile& gpu, double given, double energy, double flops) {
  const double limit = gpu.power_limit.value_or(gpu.power);
  if (given > 0)
    return std::min(std::max(1.0, given), given * std::pow(limit / gpu.power, gpu.power_exponent));
  return energy * flops > limit ? std::pow(limit / (energy * flops), gpu.power_exponent) : 1;
}

double traffic_seconds(const GpuProfile& gpu, double bytes) {
  return bytes / (gpu.memory_bandwidth.bytes_per_second() * gpu.memory_efficiency);
}

}  // namespace

double sustained_gemm_clock(const GpuProfile& gpu, Precision precision) {
  const double rate = gpu.peak_flops(precision) * gemm_efficiency(gpu, precision);
  if (!is_quantized(precision))
    return clock_under_limit(gpu, gpu.sustained_clock, gpu.gemm_energy, rate);
  return clock_under_limit(gpu, gpu.sustained_clock_quantized,
                           precision == Precision::nvfp4 ? gpu.fp4_energy : gpu.fp8_energy, rate);
}

double sustained_attention_clock(const GpuProfile& gpu) {
  return clock_under_limit(gpu, gpu.sustained_clock_attention, gpu.attention_energy,
                           gpu.peak_flops(Precision::bf16) * gpu.attention_efficiency);
}

GemmWork gemm_work(const GpuProfile& gpu, const GemmShape& shape, Clock clock) {
  const double rate = gpu.peak_flops(shape.precision) * gemm_efficiency(gpu, shape.precision);
  const double outputs = shape.count * shape.m * shape.n;
  const double idle_outputs = gpu.gemm_tail * gpu.multiprocessors * gemm_tile_elements;
  // With fewer tiles than multiprocessors, libraries take smaller tiles or split the depth.
  const double tail = idle_outputs * outputs / (outputs + idle_outputs);
  const double input_bytes = value_bytes(shape.precision);
  const double depth = shape.k + gpu.gemm_ramp * 2 / input_bytes;
  const double sustained = sustained_gemm_clock(gpu, shape.precision);
  const double arithmetic = throttled(2 * (outputs + tail) * depth / rate, sustained, clock);

  const double inputs = shape.count * (shape.m + shape.n) * shape.k;
  const double spared = shape.weight_bytes > 0
                            ? shape.count * shape.n * shape.k * (input_bytes - shape.weight_bytes)
                            : 0;
  return {arithmetic, inputs * input_bytes - spared + outputs * shape.output_traffic};
}

double gemm_seconds(const GpuProfile& gpu, const GemmShape& shape, Clock clock, double speed) {
  const auto [arithmetic, bytes] = gemm_work(gpu, shape, clock);
  const double traffic = traffic_seconds(gpu, bytes);
  const double work =
      std::max(arithmetic, traffic) + gpu.gemm_exposed_memory * std::min(arithmetic, traffic);
  return gpu.kernel_latency + (shape.grouped ? shape.count * gpu.group_latency : 0) + work / speed;
}

double mean_visible_keys(double sequence, double window) {
  if (window <= 0 || window >= sequence) return sequence / 2;
  return window - window * window / (2 * sequence);
}

double mean_keys_in_chunks(double sequence, double chunk) {
  const double rest = std::fmod(sequence, chunk);
  return ((sequence - rest) * chunk + rest * rest) / (2 * sequence);
}

double attention_seconds(const GpuProfile& gpu, const AttentionShape& shape, Clock clock,
                         double speed) {
  const double earlier = shape.keys - shape.queries;
  double visible = shape.keys;
  if (shape.causal) visible = earlier + mean_visible_keys(shape.queries, shape.window);
  if (shape.window > 0) visible = std::min(visible, shape.window);
  if (shape.chunked)
    visible = earlier > 0 ? std::min(visible, shape.window / 2)
                          : mean_keys_in_chunks(shape.queries, shape.window);

  const double width = shape.qk_dim + shape.v_dim;
  const double rows = shape.batch * shape.heads * shape.queries;
  const double idle_rows = gpu.attention_tail * gpu.multiprocessors * attention_tile_queries;
  const double tail = idle_rows * rows / (rows + idle_rows);
  const double score_cost = usual_attention_width * (width + gpu.attention_softmax) /
                            (usual_attention_width + gpu.attention_softmax);
  // Half of the ramp is the tiles that straddle the mask.
  const double ramp = shape.causal ? gpu.attention_ramp : gpu.attention_ramp / 2;
  const double flops = 2 * (rows + tail) * (visible + ramp) * score_cost;
  const double rate = gpu.peak_flops(Precision::bf16) * gpu.attention_efficiency;

  const double keys_read =
      shape.window > 0 ? std::min(shape.keys, shape.queries + shape.window) : shape.keys;
  const double bytes = 2 * width * (rows + shape.batch * shape.kv_heads * keys_read);
  double work = std::max(throttled(flops / rate, sustained_attention_clock(gpu), clock),
                         traffic_seconds(gpu, bytes));
  if (shape.backward) work *= attention_backward_flops / gpu.attention_backward_speed;
  return attention_kernels * gpu.kernel_latency + work / speed;
}

double expected_maximum(int draws) {
  // Within 0.1, from 1 to a million.
  const double logarithm = std::log(draws);
  return logarithm * std::sqrt(2 / (logarithm + 2.2));
}

double slowest_speed(const GpuProfile& gpu, int gpus) {
  return 1 / (1 + gpu.speed_spread * expected_maximum(gpus));
}

double elementwise_seconds(const GpuProfile& gpu, double bytes, double speed) {
  // A speed above one stands for fusion, which spares the multiprocessors too.
  const double issuing =
      bytes / std::max(1.0, speed) / (gpu.multiprocessors * gpu.multiprocessor_bandwidth);
  return std::max(streaming_seconds(gpu, bytes, speed), gpu.kernel_latency + issuing);
}

double streaming_seconds(const GpuProfile& gpu, double bytes, double speed) {
  return gpu.kernel_latency + traffic_seconds(gpu, bytes) / speed;
}

}  // namespace weft::models
