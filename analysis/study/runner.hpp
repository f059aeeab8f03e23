#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <stop_token>

#include "analysis/study/study.hpp"
#include "analysis/study/task.hpp"

namespace weft::analysis {

/// Runs a study's cases, one at a time, on one of an executor's workers.
class CaseRunner {
 public:
  CaseRunner(const Study& study, const Executor& executor, std::stop_token stop)
      : study_(study), executor_(executor), stop_(std::move(stop)) {}

  /// Throws RunError if it is stopped, or if no case at all can run.
  CaseOutcome run(const Case& chosen, Depth depth);
  /// Reads a case with the `layout` that a search chose for it, which may be null.
  CaseOutcome resolve(const Case& chosen, const Value& layout);
  /// Frees the worker and its memory until the next case.
  void rest() { worker_.reset(); }

 private:
  CaseOutcome run(const Case& chosen, const Value& layout, Value search, Depth depth);

  const Study& study_;
  const Executor& executor_;
  std::stop_token stop_;
  std::unique_ptr<Worker> worker_;
};

struct PoolOptions {
  Depth depth = Depth::simulate;
  int workers = 1;
  /// Both are called on the caller's thread. If one throws, the workers are stopped.
  std::function<void(std::size_t index, CaseOutcome outcome)> on_outcome;
  /// Called several times a second.
  std::function<void()> on_tick;
};

/// Runs the cases with these indices, with a thread for each worker.
void run_in_pool(const Study& study, const Executor& executor, std::span<const std::size_t> indices,
                 const PoolOptions& options);

}  // namespace weft::analysis
