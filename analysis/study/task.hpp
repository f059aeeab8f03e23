#pragma once

// One case as a task (core/executor.hpp): a document that holds all that is needed to run it.

#include <cstdint>
#include <functional>

#include "analysis/study/outcome.hpp"
#include "collectives/settings.hpp"
#include "core/executor.hpp"
#include "core/progress.hpp"

namespace weft::analysis {

/// How far a case is taken. `resolve` only reads it too, but gives the resolved scenario.
enum class Depth : std::uint8_t { read, resolve, plan, simulate };

/// `search` is the case's search settings, or null.
Value make_task(Value scenario, Value search, Depth depth);

struct TaskOptions {
  collectives::AddedAlgorithms algorithms;
  /// If it throws RunError, the case fails for that reason.
  ProgressListener on_progress;
  /// Told of the answer so far before the long work, in case that crashes.
  std::function<void(const Value&)> on_partial;
};

/// It writes no file. Whatever goes wrong is told in the answer.
Value answer_task(Value task, const TaskOptions& options);

CaseOutcome outcome_of(const Reply& reply);

}  // namespace weft::analysis
