#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analysis/search/settings.hpp"
#include "collectives/settings.hpp"
#include "core/progress.hpp"
#include "simulation/result.hpp"

namespace weft::analysis {

/// A layout that has been simulated.
struct SearchCandidate {
  /// Dotted scenario keys, with their values.
  Value set;
  /// The scenario as it was given, with this layout.
  Value scenario;
  simulation::Result result;
  /// The result as `weft run --json` prints it.
  Value document;
  Bytes peak_memory;
  /// Whether no layout is as fast in less memory, or faster in the same.
  bool on_frontier = false;
};

/// `considered` is the sum of the others.
struct SearchCounts {
  std::int64_t considered = 0;
  std::int64_t invalid = 0;
  std::int64_t pruned_by_memory = 0;
  std::int64_t pruned_by_time = 0;
  std::int64_t simulated = 0;
  /// Those that might still have won when max_simulations was reached.
  std::int64_t undecided = 0;
};

struct SearchOutcome {
  /// The fastest `keep` layouts that fit in memory, best first. Empty if none fits.
  std::vector<SearchCandidate> candidates;
  /// The slower ones that were simulated and fit, in the same order. The rest of the frontier is
  /// among them.
  std::vector<SearchCandidate> others;
  /// If none fits, the one that needs least memory.
  std::optional<SearchCandidate> closest;

  /// The scenario's own layout, or why it is invalid.
  std::optional<SearchCandidate> baseline;
  std::string baseline_error;

  /// The frontier is complete up to this step time.
  Time frontier_limit;
  /// The largest peak that fits, after the allocator's slack and the reserved memory.
  Bytes memory_limit;
  SearchCounts counts;
  /// Each dimension, with the values that it has among the valid layouts.
  Value space;
  /// Whether simulating every layout is sure to give the same answer. If not, a warning says why.
  bool exact = true;
  std::vector<std::string> warnings;
};

struct SearchOptions {
  /// The outcome does not depend on it.
  int threads = 1;
  ProgressListener on_progress;
  /// With any, the search keeps to the caller's thread, since they need not be safe on others.
  collectives::AddedAlgorithms algorithms;
};

/// Finds the fastest layouts of a training scenario by branch and bound. It has no global state.
/// Throws InputError if the scenario is bad or no layout is valid.
SearchOutcome search_layouts(Value scenario_document, const SearchSettings& settings,
                             const SearchOptions& options = {});

}  // namespace weft::analysis
