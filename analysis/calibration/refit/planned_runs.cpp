#include "analysis/calibration/refit/planned_runs.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "analysis/calibration/refit/steps.hpp"
#include "core/table.hpp"
#include "topology/cluster.hpp"

namespace weft::analysis {
namespace {

/// The rows of one table share its quirks, so its say grows only as the root of their number.
constexpr double rows_of_unit_weight = 50;

class RunsReader {
 public:
  void read(const Field& entry, const std::string& data) {
    entry.allow_keys({"most_gpus", "every", "hold_out", "weight"});
    const Table table = Table::read(fmt::format("{}/training/{}.csv", data, entry.key()), {"gbs"});
    const std::string name = entry.key().substr(entry.key().rfind('/') + 1);
    const int most_gpus = entry["most_gpus"].or_else(topology::Cluster::max_gpus).integer(1);
    const std::size_t every = entry["every"].or_else(1).integer(1);
    const std::vector<std::string> columns = texts_in_plan(entry["hold_out"]);
    const std::size_t first = planned_.runs.size();
    const std::vector<TrainingRun> runs = read_training_runs(table);
    for (std::size_t row = 0; row < runs.size(); ++row) {
      if (!runs[row].scored()) continue;
      if (row % every != 0 || table.cell(row, "gpus").integer(1) > most_gpus) {
        planned_.unused[name].push_back(runs[row]);
        continue;
      }
      std::string group = name;
      for (const std::string& column : columns)
        group += fmt::format(",{}", table.cell(row, column).text());
      labels_.push_back({std::move(group), std::string(table.cell(row, "model").text()),
                         columns == std::vector<std::string>{"model"}});
      planned_.runs.push_back(runs[row]);
      planned_.tables.push_back(name);
      planned_.with_experts.push_back(runs[row].has_experts());
    }
    const auto added = std::span(planned_.runs).subspan(first);
    const double weight = entry["weight"].or_else(1).number(0.01) *
                          std::sqrt(rows_of_unit_weight / static_cast<double>(added.size()));
    for (TrainingRun& run : added) run.weight = std::min(weight, 2.0);
  }

  PlannedRuns finish() {
    std::map<std::string, Fold> groups;
    std::map<std::string, int> tables;
    std::vector<int> table_of_row;
    for (std::size_t row = 0; row < labels_.size(); ++row) {
      groups[labels_[row].group].held_out.push_back(row);
      table_of_row.push_back(tables.try_emplace(planned_.tables[row], tables.size()).first->second);
    }
    for (auto& [group, fold] : groups) {
      // A model that is held out leaves every table.
      const Label& held = labels_[fold.held_out.front()];
      for (std::size_t row = 0; row < labels_.size(); ++row) {
        if (labels_[row].group != group && !(held.by_model && labels_[row].model == held.model))
          fold.fitted.push_back(row);
      }
      planned_.by_group.push_back(std::move(fold));
    }
    planned_.by_table = folds_by_label(table_of_row);
    return std::move(planned_);
  }

 private:
  struct Label {
    std::string group;
    std::string model;
    bool by_model = false;
  };

  PlannedRuns planned_;
  std::vector<Label> labels_;
};

}  // namespace

PlannedRuns read_planned_runs(const Field& tables, const std::string& data) {
  RunsReader reader;
  for (const Field& entry : tables.entries()) reader.read(entry, data);
  return reader.finish();
}

}  // namespace weft::analysis
