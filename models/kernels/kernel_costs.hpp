#pragma once

#include <compare>

#include "models/kernels/precision.hpp"
#include "models/kernels/profiles.hpp"

namespace weft::models {

/// `count` products of an m x k matrix by a k x n one.
struct GemmShape {
  double m = 1;
  double n = 1;
  double k = 1;
  double count = 1;
  /// A grouped GEMM starts a kernel for each product; a batched one does not.
  bool grouped = false;
  Precision precision = Precision::bf16;
  /// Bytes moved for each element of the result: 2 to write it, 8 to add it to fp32.
  double output_traffic = 2;
  /// Of each element of the k x n matrix, if it is stored narrower than it is multiplied.
  double weight_bytes = 0;

  friend auto operator<=>(const GemmShape&, const GemmShape&) = default;
};

/// Fused attention. Under a causal mask the queries are the last of the keys' positions.
struct AttentionShape {
  double batch = 1;
  double queries = 1;
  double keys = 1;
  double heads = 1;
  double kv_heads = 1;
  double qk_dim = 128;
  double v_dim = 128;
  double window = 0;
  bool causal = true;
  bool backward = false;
  /// The window does not slide, but is one of a row of fixed chunks.
  bool chunked = false;

  friend auto operator<=>(const AttentionShape&, const AttentionShape&) = default;
};

/// The mean number of keys that a query sees under a causal mask.
double mean_visible_keys(double sequence, double window);
double mean_keys_in_chunks(double sequence, double chunk);

/// Short bursts run at boost clocks; training runs at the power limit.
enum class Clock : std::uint8_t { burst, sustained };

/// The rate that the power limit allows, over that of a burst.
double sustained_gemm_clock(const GpuProfile& gpu, Precision precision);
double sustained_attention_clock(const GpuProfile& gpu);

/// What a GEMM asks of a GPU.
struct GemmWork {
  double arithmetic_seconds = 0;
  double bytes = 0;
};
GemmWork gemm_work(const GpuProfile& gpu, const GemmShape& shape, Clock clock);

/// Seconds for one kernel, alone on the GPU. `speed` scales the rate of the work, not its latency.
double gemm_seconds(const GpuProfile& gpu, const GemmShape& shape, Clock clock, double speed = 1);
double attention_seconds(const GpuProfile& gpu, const AttentionShape& shape, Clock clock,
                         double speed = 1);
/// A kernel that is bound by the `bytes` that it reads and writes.
double streaming_seconds(const GpuProfile& gpu, double bytes, double speed = 1);
/// The same on narrow values, of which the multiprocessors may work through fewer than memory
/// gives.
double elementwise_seconds(const GpuProfile& gpu, double bytes, double speed = 1);

/// The expected largest of so many draws from the standard normal distribution.
double expected_maximum(int draws);
/// The expected speed of the slowest of so many GPUs, relative to the mean.
double slowest_speed(const GpuProfile& gpu, int gpus);

}  // namespace weft::models
