#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "core/keys.hpp"

namespace weft::workload {

struct PipelineShape {
  int stages = 1;
  int chunks = 1;  ///< On each stage.
  int micro_batches = 1;
  /// Whether a forward pass runs together with a backward one where it can.
  bool pair_passes = false;
};

/// One chunk's work on one micro-batch. Passes of one kind and chunk take micro-batches in order.
struct Pass {
  enum class Kind : std::uint8_t { forward, backward, weight_gradient };
  Kind kind = Kind::forward;
  int chunk = 0;
  /// A forward pass that shares the GPU with the backward pass that follows it.
  bool paired = false;
};

/// The order of a stage's passes. Sends, receives and loops are derived from it.
struct PipelineSchedule {
  std::string_view name;
  std::vector<Pass> (*order)(const PipelineShape& shape, int stage);
  bool interleaves = false;
  /// Whether weight gradients have passes of their own.
  bool splits_backward = false;
};

std::vector<Pass> gpipe_order(const PipelineShape& shape, int stage);
std::vector<Pass> one_f_one_b_order(const PipelineShape& shape, int stage);
std::vector<Pass> interleaved_order(const PipelineShape& shape, int stage);
std::vector<Pass> zero_bubble_order(const PipelineShape& shape, int stage);

std::span<const PipelineSchedule> schedules();
/// Of a key that read_pipeline_schedule reads.
Type<Field> schedule_type();
inline constexpr std::string_view schedule_help =
    "The order of a stage's passes; by default 1f1b, or interleaved if vp is above 1";
/// Reads a schedule's name, which may be absent, for so many chunks on each stage.
const PipelineSchedule& read_pipeline_schedule(const Field& name, int chunks);

}  // namespace weft::workload
