#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "backends/observe/measures.hpp"
#include "core/progress.hpp"
#include "core/timeline/timeline.hpp"

namespace weft::simulation {

class PlannedStep;
struct Result;

struct RunOptions {
  /// Receives a trace. The caller finishes it.
  Timeline* timeline = nullptr;
  /// False if only a page is made from it. The result then says nothing of it.
  bool timeline_is_trace = true;
  /// Empty means one rank of each stage, and any that a fault touches.
  std::vector<int> trace_ranks;
  TimeWindow trace_window;
  /// If set, peak loads are measured too, and it is told of every link after the replay.
  std::function<void(const backends::LinkResult&)> on_link;
  /// Called often during the replay. It may throw to stop the run.
  ProgressListener on_progress;
  /// Whether to find what `library: best` would save, which may take a second run.
  bool compare_with_best = false;
  /// Told at once of what should not wait for the result, where it is listed too.
  std::function<void(const std::string&)> on_early_warning;
  /// Whether to find the time lost to contention, which may take a second replay.
  bool measure_contention = true;
  /// Whether to find it even for flows and long steps, where that replay takes a while.
  bool needs_contention = false;
  /// Whether to hold the main transfers against their bounds, which may take a search for cuts.
  bool explain_shortfalls = true;
  /// Whether to find which fault or slow part is to blame, which may take more runs.
  bool find_culprit = true;
  /// Called last, while the step's plans still exist.
  std::function<void(const PlannedStep&, Result&)> after_replay;

  /// For a run of which only the times are wanted.
  static RunOptions plain(ProgressListener listener) {
    return {.on_progress = std::move(listener),
            .measure_contention = false,
            .explain_shortfalls = false,
            .find_culprit = false};
  }
};

}  // namespace weft::simulation
