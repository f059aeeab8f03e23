#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "core/units.hpp"
#include "models/kernels/precision.hpp"

namespace weft::inline core {
class Field;
}  // namespace weft::inline core

namespace weft::models {

/// A GPU's datasheet figures and how near to them its kernels come: the `compute` section.
/// Times are in seconds. docs/training.md gives the equations.
struct GpuProfile {
  std::string name;
  double bf16_tflops = 0;
  double fp8_tflops = 0;  ///< Zero where the GPU lacks the format.
  double fp4_tflops = 0;
  int multiprocessors = 1;
  Bytes memory;
  Bytes memory_reserved;  ///< The CUDA context and the communication library's buffers.
  Bytes gemm_workspace;
  Rate memory_bandwidth;

  double kernel_latency = 0;
  double memory_efficiency = 1;
  double gemm_efficiency = 1;
  double fp8_efficiency = 1;
  double fp8_block_efficiency = 1;
  double fp4_efficiency = 1;
  double gemm_ramp = 0;            ///< A tile's set-up and write-back, as extra depth.
  double gemm_tail = 0;            ///< Waves of tiles lost because the last is not full.
  double gemm_exposed_memory = 0;  ///< How much of arithmetic and traffic fails to overlap.
  double group_latency = 0;        ///< For each matrix of a grouped GEMM.
  double attention_efficiency = 1;
  double attention_ramp = 0;     ///< A query tile's set-up and masked corner, as extra keys.
  double attention_softmax = 0;  ///< The softmax of one score, as extra head width.
  double attention_tail = 0;
  double attention_backward_speed = 1;  ///< Per FLOP, relative to forward.
  double flash2_speed = 1;  ///< Of attention written for Ampere, relative to the GPU's best.
  /// The fraction of their burst rate that tensor cores hold under the power limit.
  double sustained_clock = 1;
  double sustained_clock_quantized = 1;
  double sustained_clock_attention = 1;
  /// The standard deviation of speed between GPUs. A synchronous job keeps the pace of its slowest.
  double speed_spread = 0;
  double host_slowness = 1;        ///< Multiplies the software stack's host times.
  double overlap_sensitivity = 1;  ///< Multiplies the stack's slowdowns.

  /// Dense, per second.
  [[nodiscard]] double peak_flops(Precision precision) const;
  /// Whether it is of the generation that brought 4-bit formats, scaling by blocks in hardware, and
  /// FP8 GEMMs on operands in either orientation.
  [[nodiscard]] bool has_microscaling() const { return fp4_tflops > 0; }
  /// How many quantized copies of an operand the forward and backward GEMMs need.
  [[nodiscard]] int orientations(Precision precision) const {
    return is_scaled_per_tensor(precision) && has_microscaling() ? 1 : 2;
  }
};

enum class AttentionKernel : std::uint8_t { fused, flash2, unfused };
inline constexpr std::array<std::string_view, 3> attention_kernel_names{"fused", "flash2",
                                                                        "unfused"};

/// What differs between training frameworks on the same GPU: `workload.stack`.
struct StackProfile {
  std::string name;
  AttentionKernel attention = AttentionKernel::fused;
  bool dropout = false;
  /// Whether the weight-gradient GEMM adds straight into the gradient buffer.
  bool fused_accumulation = true;
  bool fused_latent_rotary = true;
  /// Whether recomputation stops at the last tensor that backward needs, as PyTorch's own does.
  bool recompute_stops_early = false;
  /// Without sequence parallelism, whether each tensor rank sends only a slice to the next stage.
  bool scatter_pipeline_sends = false;
  std::int64_t bucket_parameters = 0;
  double allocator_slack = 0;

  double kernel_launch = 0;      ///< Host time for one kernel, the framework's work included.
  double collective_launch = 0;  ///< Likewise for a collective.
  double expert_launch = 0;      ///< Likewise for each matrix of a grouped GEMM.
  double sync_stall = 0;         ///< The GPU idles this long whenever the host has waited for it.
  double collective_wait = 0;    ///< For the member whose host happens to be last.
  double micro_batch_overhead = 0;
  double step_overhead = 0;
  double gemm_speed = 1;         ///< The speeds are relative to the GPU's profile.
  double expert_gemm_speed = 1;  ///< This and the next two multiply gemm_speed.
  double mx_gemm_speed = 1;
  double fp4_gemm_speed = 1;
  double routing_speed = 1;
  double attention_speed = 1;
  double elementwise_speed = 1;
  double quantization_speed = 1;
  double optimizer_speed = 1;
  double tp_overlap_slowdown = 0;  ///< Of a GEMM whose collective is pipelined against it.
  double collective_slowdown = 0;  ///< Of kernels beside any other collective.
  double send_slowdown = 0;        ///< Of kernels beside a send or receive.
};

/// A number in a profile that is fitted to measurements.
template <class Profile>
struct FittedParameter {
  std::string_view key;
  double Profile::* member;
  double least;
  double most;
  bool is_time = false;
};

std::span<const FittedParameter<GpuProfile>> gpu_parameters();
std::span<const FittedParameter<StackProfile>> stack_parameters();

/// Reads the `compute` section, taking what it leaves out from the GPU preset `name`.
GpuProfile read_gpu_profile(const Field& compute, std::string_view name);
/// Reads a preset's name or `{preset: NAME, KEY: ...}`, and leaves a map of every figure.
StackProfile read_stack_profile(const Field& stack);

}  // namespace weft::models
