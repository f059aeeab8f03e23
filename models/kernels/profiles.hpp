#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/field.hpp"
#include "core/units.hpp"
#include "models/kernels/precision.hpp"

namespace weft::models {

/// The runs to which a user has fitted a GPU's profile.
struct CalibratedRuns {
  /// That four in five of them kept within, when held out: a logarithm of a ratio.
  double error = 0;
  int gpus = 1;
  int seq_length = 1;
  bool experts = false;
  std::vector<std::string> stacks;
  std::vector<Precision> precisions;
  /// Each as `layout_name` gives it.
  std::vector<std::string> layouts;
};

/// "tp2 cp1 pp4 ep1"
std::string layout_name(int tp, int cp, int pp, int ep);

/// A GPU's datasheet figures and how near to them its kernels come: the `compute` section.
/// Plain numbers are in seconds, bytes, watts and joules. profile_keys.cpp says what each figure
/// means, and docs/training-model.md gives the equations.
struct GpuProfile {
  std::string name;
  double bf16_tflops = 0;
  double fp8_tflops = 0;
  double fp4_tflops = 0;
  int multiprocessors = 1;
  Bytes memory;
  Bytes memory_reserved;
  Bytes gemm_workspace;
  Rate memory_bandwidth;
  double power = 1;
  std::optional<double> power_limit;
  Rate token_copy_rate;

  double kernel_latency = 0;
  double memory_efficiency = 1;
  double multiprocessor_bandwidth = std::numeric_limits<double>::infinity();
  double gemm_efficiency = 1;
  double fp8_efficiency = 1;
  double fp8_block_efficiency = 1;
  double fp4_efficiency = 1;
  double gemm_ramp = 0;
  double gemm_tail = 0;
  double gemm_exposed_memory = 0;
  double group_latency = 0;
  double attention_efficiency = 1;
  double attention_ramp = 0;
  double attention_softmax = 0;
  double attention_tail = 0;
  double attention_backward_speed = 1;
  double flash2_speed = 1;
  double flash1_speed = 1;
  double graph_latency = 0;
  double graph_gemm_latency = 0;
  double decode_attention_latency = 0;
  double weight_efficiency = 1;
  double cache_efficiency = 1;
  double fp8_cache_rate = std::numeric_limits<double>::infinity();
  double inference_gemm_speed = 1;
  double inference_exposed_memory = 0;
  double fp8_attention_speed = 1;
  double widening_efficiency = 1;
  double expert_efficiency = 1;
  double expert_arithmetic_speed = 1;
  double grouped_arithmetic_speed = 1;
  double expert_padding = 0;
  double expert_skew = 0;

  double gemm_energy = 0;
  double fp8_energy = 0;
  double fp4_energy = 0;
  double attention_energy = 0;
  double power_exponent = 1;
  /// Zero leaves them to the power and the energies.
  double sustained_clock = 0;
  double sustained_clock_quantized = 0;
  double sustained_clock_attention = 0;
  double speed_spread = 0;
  double host_slowness = 1;
  double overlap_sensitivity = 1;

  double machine_error = 0;
  int measured_gpus = 0;
  bool serving_measured = false;
  std::optional<CalibratedRuns> calibrated;

  /// Dense, per second.
  [[nodiscard]] double peak_flops(Precision precision) const;
  /// Whether it is of the generation that brought 4-bit formats, scaling by blocks in hardware, and
  /// FP8 GEMMs on operands in either orientation.
  [[nodiscard]] bool has_microscaling() const { return fp4_tflops > 0; }
  /// How many quantized copies of an operand the forward and backward GEMMs need.
  [[nodiscard]] int orientations(Precision precision) const {
    return is_scaled_per_tensor(precision) && has_microscaling() ? 1 : 2;
  }
  /// Whether it multiplies floats of this width.
  [[nodiscard]] bool has_width_of(Precision precision) const {
    return !is_quantized(precision) ||
           (precision == Precision::nvfp4 ? fp4_tflops : fp8_tflops) > 0;
  }
  [[nodiscard]] bool supports(Precision precision) const {
    return has_width_of(precision) && (precision != Precision::fp8_mx || has_microscaling());
  }
};

/// The last two put the whole matrix of scores through memory.
enum class AttentionKernel : std::uint8_t { fused, sdpa, flash2, flash1, fused_softmax, unfused };
inline constexpr std::array<std::string_view, 6> attention_kernel_names{
    "fused", "sdpa", "flash2", "flash1", "fused_softmax", "unfused"};

constexpr bool stores_scores(AttentionKernel kernel) {
  return kernel >= AttentionKernel::fused_softmax;
}

/// What differs between training frameworks on the same GPU: `workload.stack`. By default the host
/// costs nothing, and kernels run at the speed of the GPU's profile.
struct StackProfile {
  std::string name;
  AttentionKernel attention = AttentionKernel::fused;
  bool dropout = false;
  bool fused_norm = true;
  bool fused_pointwise = true;
  bool fused_accumulation = true;
  bool fused_latent_rotary = true;
  bool recompute_stops_early = false;
  bool scatter_pipeline_sends = false;
  bool fused_loss = true;
  bool fused_qkv = true;
  bool fused_gate = true;
  bool async_tp_backward = true;
  bool gathers_logits = false;
  bool zero1_all_reduces = false;
  bool collectives_hold_inputs = false;
  bool separate_accumulators = false;
  double logit_bytes = 6;
  int tp_overlap_buffers = 0;
  std::int64_t bucket_parameters = 0;
  double allocator_slack = 0;
  double allocator_margin = 0;

  double kernel_launch = 0;
  /// Below zero, it follows from kernel_launch.
  double collective_launch = 0;
  double expert_launch = 0;
  double sync_stall = 0;
  double collective_wait = 0;
  double micro_batch_overhead = 0;
  double step_overhead = 0;
  double gemm_speed = 1;
  double expert_gemm_speed = 1;
  double mx_gemm_speed = 1;
  double fp4_gemm_speed = 1;
  double routing_speed = 1;
  double attention_speed = 1;
  double elementwise_speed = 1;
  double quantization_speed = 1;
  double optimizer_speed = 1;
  double tp_overlap_slowdown = 0;
  double collective_slowdown = 0;
  double send_slowdown = 0;

  double layout_error = 0;
  double expert_error = 0;
  double waiting_error = 0;
  double software_error = 0;
  bool is_measured = true;

  /// The shardings, schedules, overlaps and dispatchers that it has, and more of the kind.
  std::vector<std::string> features;
  [[nodiscard]] bool offers(std::string_view feature) const {
    return std::ranges::count(features, feature) > 0;
  }
};

/// How files write a figure.
struct FigureUnit {
  std::string_view suffix;
  double size = 1;
};

/// A number in a profile that can be fitted to measurements. profile_keys.hpp declares them.
template <class Profile>
struct FittedParameter {
  std::string_view key;
  double Profile::* member;
  double least;
  double most;
  FigureUnit unit;
  std::function<double(const Field&)> read;
};

std::span<const FittedParameter<GpuProfile>> gpu_parameters();
std::span<const FittedParameter<StackProfile>> stack_parameters();

/// Reads the `compute` section, taking what it leaves out from the GPU preset `name`.
GpuProfile read_gpu_profile(const Field& compute, std::string_view name);
/// Reads a preset's name or `{preset: NAME, KEY: ...}`, and leaves a map of every figure.
StackProfile read_stack_profile(const Field& stack);

}  // namespace weft::models
