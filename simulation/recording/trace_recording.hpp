#pragma once

#include <memory>

#include "core/timeline/packed.hpp"
#include "core/value.hpp"
#include "simulation/run_options.hpp"

namespace weft::simulation {

/// Has a run tell `timeline` all that it tells any that `options` has already. What this returns
/// must outlive the run.
[[nodiscard]] std::unique_ptr<Timeline> also_tell(Timeline& timeline, RunOptions& options);

/// The trace that a page carries, gathered while a step or a service runs.
class TraceRecording {
 public:
  explicit TraceRecording(RunOptions& options) : joint_(also_tell(trace_, options)) {}

  /// The `packed` trace, and `until_s` if it holds only the run's beginning.
  [[nodiscard]] Value fields() const;

 private:
  PackedTimeline trace_{PackedTimeline::Limits()};
  std::unique_ptr<Timeline> joint_;
};

}  // namespace weft::simulation
