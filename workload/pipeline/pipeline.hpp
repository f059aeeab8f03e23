#pragma once

#include <functional>

#include "workload/pipeline/schedule.hpp"
#include "workload/steps/writer.hpp"

namespace weft::workload {

/// A schedule, and how tensors cross from stage to stage.
struct Pipeline {
  const PipelineSchedule* schedule = nullptr;
  PipelineShape shape;
  Bytes message_size;
  /// Whether receives are posted a pass ahead, so that transfers run beside compute.
  bool prefetch = false;
  double slowdown = 0;
  models::Steps after_receive;
  /// If passes of one kind differ, a number for the n-th that is the same for those that do not.
  std::function<int(Pass::Kind kind, int n)> variant;
};

/// A pass, and whether it is the first or last of its kind for its chunk.
struct PassPlace {
  Pass::Kind kind = Pass::Kind::forward;
  int chunk = 0;
  bool first = false;
  bool last = false;
  int variant = 0;
  friend auto operator<=>(const PassPlace&, const PassPlace&) = default;
};

/// Writes the work of one pass, or of a forward and a backward pass that run together.
using PassWork = std::function<ProgramWriter::Call(std::span<const PassPlace> passes)>;

/// One stage's passes in the schedule's order, each between its receive and its send. Sends and
/// receives have a stream for each direction, on which they keep their order, so no schedule that
/// respects its own dependencies can deadlock.
ProgramWriter::Calls write_pipeline(ProgramWriter& writer, const Pipeline& pipeline, int stage,
                                    const PassWork& work);

}  // namespace weft::workload
