#pragma once

#include "analysis/calibration/compute/runs.hpp"
#include "analysis/calibration/fitter.hpp"
#include "core/field.hpp"

namespace weft::analysis {

/// The scored rows of all the tables of training runs in a plan.
struct PlannedRuns {
  /// Those that are fitted. Each has a place in the next two lists.
  std::vector<TrainingRun> runs;
  std::vector<std::string> tables;
  std::vector<bool> with_experts;
  /// The rest, by table.
  std::map<std::string, std::vector<TrainingRun>> unused;
  /// These hold out each group of a table's rows in turn,
  std::vector<Fold> by_group;
  /// and these each whole table.
  std::vector<Fold> by_table;
};

PlannedRuns read_planned_runs(const Field& tables, const std::string& data);

}  // namespace weft::analysis
