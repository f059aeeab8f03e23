#pragma once

#include <vector>

#include "analysis/search/search.hpp"
#include "workload/training/bounds/bounds.hpp"

namespace weft::analysis {

/// The simulated layouts that fit, and what another must do to matter beside them.
class Standings {
 public:
  explicit Standings(const SearchSettings& settings)
      : keep_(settings.keep), frontier_(settings.frontier) {}

  [[nodiscard]] bool empty() const { return fastest_first_.empty(); }
  /// Ties in time go to the least memory, and then to the earliest added.
  void add(SearchCandidate candidate);
  /// Whether a layout that is no better than `bound` can be neither kept nor on the frontier.
  [[nodiscard]] bool rules_out(const workload::StepBound& bound) const;
  /// Moves the layouts into the outcome.
  void conclude(SearchOutcome& outcome);

 private:
  [[nodiscard]] Time frontier_limit() const;

  int keep_;
  double frontier_;
  std::vector<SearchCandidate> fastest_first_;
};

}  // namespace weft::analysis
