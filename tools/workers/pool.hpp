#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "tools/workers/worker.hpp"

namespace weft::tools {

struct PoolOptions {
  Depth depth = Depth::simulate;
  int workers = 1;
  /// Both are called on the caller's thread. If one throws, the workers are stopped.
  std::function<void(std::size_t index, analysis::CaseOutcome outcome)> on_outcome;
  /// Called several times a second.
  std::function<void()> on_tick;
};

/// Runs the cases with these indices, each worker watched by a thread of its own.
void run_in_pool(const analysis::Study& study, std::span<const std::size_t> indices,
                 const PoolOptions& options);

}  // namespace weft::tools
