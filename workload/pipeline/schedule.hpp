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
  /// A backward pass that leaves its weight gradients to a later pass.
  bool defers = false;
};

/// How the model's chunks lie on the stages.
enum class Fold : std::uint8_t {
  none,      ///< Round and round.
  v,         ///< Out to the last stage, and back.
  mirrored,  ///< Twice, in opposite directions. Each copy takes half of the micro-batches.
};

/// Where one of a stage's chunks stands in the model.
struct Seat {
  int position = 0;
  /// Whether its activations flow toward the first stage.
  bool reversed = false;
  /// Whether a message brings them, and whether one takes them on.
  bool has_input = false;
  bool has_output = false;

  [[nodiscard]] bool receives(Pass::Kind kind) const {
    return kind == Pass::Kind::forward ? has_input : kind == Pass::Kind::backward && has_output;
  }
  [[nodiscard]] bool sends(Pass::Kind kind) const {
    return kind == Pass::Kind::forward ? has_output : kind == Pass::Kind::backward && has_input;
  }
};

/// The order of a stage's passes. Sends, receives and loops are derived from it.
struct PipelineSchedule {
  std::string_view name;
  std::vector<Pass> (*order)(const PipelineShape& shape, int stage);
  bool interleaves = false;
  /// Whether weight gradients may have passes of their own.
  bool splits_backward = false;
  Fold fold = Fold::none;

  [[nodiscard]] Seat seat(const PipelineShape& shape, int stage, int chunk) const;
  [[nodiscard]] int passes_of_chunk(const PipelineShape& shape) const {
    return shape.micro_batches / (fold == Fold::mirrored ? 2 : 1);
  }
};

std::vector<Pass> gpipe_order(const PipelineShape& shape, int stage);
std::vector<Pass> one_f_one_b_order(const PipelineShape& shape, int stage);
std::vector<Pass> interleaved_order(const PipelineShape& shape, int stage);
std::vector<Pass> zero_bubble_order(const PipelineShape& shape, int stage);
std::vector<Pass> dualpipe_order(const PipelineShape& shape, int stage);
std::vector<Pass> dualpipe_v_order(const PipelineShape& shape, int stage);

std::span<const PipelineSchedule> schedules();
/// Of a key that read_pipeline_schedule reads.
Type<Field> schedule_type();
inline constexpr std::string_view schedule_help =
    "The order of a stage's passes. The zero_bubble schedule is ZB-H1; by default 1f1b, or "
    "interleaved if vp is above 1";
/// Reads a schedule's name, which may be absent, for so many chunks on each stage.
const PipelineSchedule& read_pipeline_schedule(const Field& name, int chunks);

}  // namespace weft::workload
