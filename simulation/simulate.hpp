#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/progress.hpp"
#include "core/timeline/timeline.hpp"
#include "simulation/result.hpp"
#include "simulation/scenario.hpp"

namespace weft::simulation {

struct RunOptions {
  /// Receives a trace. The caller finishes it.
  Timeline* timeline = nullptr;
  /// False if it only keeps a summary: it then gets no critical path, and the result ignores it.
  bool timeline_is_trace = true;
  /// Empty means one rank of each stage, and any that a fault touches.
  std::vector<int> trace_ranks;
  TimeWindow trace_window;
  /// If set, peak loads are measured too, and it is told of every link after the replay.
  std::function<void(const backends::LinkResult&)> on_link;
  /// Called often during the replay. It may throw to stop the run.
  ProgressListener on_progress;
  /// Told at once of what should not wait for the result, where it is listed too.
  std::function<void(const std::string&)> on_early_warning;
};

/// Runs one step. It has no global state, so runs can share a process. Throws RunError on a
/// deadlock, and InputError for a fault in the scenario that only shows now.
Result simulate(const Scenario& scenario, const RunOptions& options = {});

/// Plans every transfer without replaying any, and returns the warnings. Throws as simulate does.
std::vector<std::string> dry_run(const Scenario& scenario);

}  // namespace weft::simulation
