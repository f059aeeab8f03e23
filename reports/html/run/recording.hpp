#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "reports/html/run/overview.hpp"
#include "simulation/simulate.hpp"

namespace weft::reports::html {

/// The links of one tier in order, in a bounded number of cells.
struct TierHeat {
  struct Cell {
    std::int64_t links = 0;
    backends::LinkResult hottest;
  };

  static constexpr std::size_t most_cells = 128;

  void add(const backends::LinkResult& link);

  std::vector<Cell> cells;
  std::int64_t links = 0;
  std::int64_t links_per_cell = 1;
};

/// What a run's page needs beyond the Result, gathered while it runs.
class RunRecording {
 public:
  /// Joins `options`. A trace or a reader of links that is already there is told all that it would
  /// have been.
  explicit RunRecording(simulation::RunOptions& options);

  [[nodiscard]] const Overview& overview() const { return overview_; }
  /// By the name of the tier.
  [[nodiscard]] const std::map<std::string, TierHeat>& heat() const { return heat_; }

 private:
  Overview overview_;
  std::unique_ptr<Timeline> both_;
  std::map<std::string, TierHeat> heat_;
};

}  // namespace weft::reports::html
