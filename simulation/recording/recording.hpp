#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/value.hpp"
#include "simulation/recording/overview.hpp"
#include "simulation/recording/trace_recording.hpp"
#include "simulation/recording/wire_loads.hpp"
#include "simulation/run_options.hpp"

namespace weft::simulation {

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
  explicit RunRecording(RunOptions& options);

  /// A list with the lanes and the memory of each rank that was traced.
  [[nodiscard]] Value ranks() const;
  /// Whether any loop was a pass of training.
  [[nodiscard]] bool has_passes() const { return overview_.has_passes(); }
  /// The cells of each tier, by its name.
  [[nodiscard]] Value heat() const;
  [[nodiscard]] const WireLoads& wire_loads() const { return wire_loads_; }
  [[nodiscard]] const TraceRecording& trace() const { return trace_; }

 private:
  Overview overview_;
  TraceRecording trace_;
  std::unique_ptr<Timeline> joint_;
  WireLoads wire_loads_;
  std::map<std::string, TierHeat> heat_;
};

}  // namespace weft::simulation
