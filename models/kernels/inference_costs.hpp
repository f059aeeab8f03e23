// The kernels of inference engines. They are made for few tokens, so they start sooner than
// training's and read memory faster. docs/serving-model.md gives the equations.
#pragma once

#include <optional>

#include "models/kernels/kernel_costs.hpp"

namespace weft::models {

// Seconds for one kernel. `speed` scales the rate of the work, not its latency.
/// With `expert_speed`, each of the shape's products is an expert, whose arithmetic has that speed.
double inference_gemm_seconds(const GpuProfile& gpu, const GemmShape& shape,
                              std::optional<double> expert_speed, double speed);
/// The shape has as many 16-bit heads of keys and values as would take the cache's bytes.
double cache_attention_seconds(const GpuProfile& gpu, const AttentionShape& shape, bool in_fp8,
                               double speed);
double small_kernel_seconds(const GpuProfile& gpu, double bytes);

}  // namespace weft::models
