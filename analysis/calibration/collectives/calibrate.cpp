#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "analysis/calibration/collectives/cluster_file.hpp"
#include "analysis/calibration/collectives/collective_tables.hpp"
#include "analysis/calibration/collectives/grouped_errors.hpp"
#include "analysis/calibration/collectives/profile_model.hpp"
#include "core/text.hpp"

namespace weft::analysis {
namespace {

/// A fit that stays this far out does not describe the table.
constexpr double poor_error = 0.15;

/// "Source: a.log (22 rows): NVIDIA H200; NCCL 2.29.2; all_reduce; 8,16 ranks".
std::string describe_source(const std::string& file, std::span<const Measurement> rows) {
  std::array<std::set<std::string>, 3> facts;
  std::set<int> ranks;
  for (const Measurement& row : rows) {
    if (row.file != file) continue;
    facts[0].insert(row.device);
    facts[1].insert(row.software);
    facts[2].emplace(to_string(row.operation));
    ranks.insert(row.ranks);
  }
  std::string text =
      fmt::format("Source: {} ({}): ", file,
                  counted(std::ranges::count(rows, file, &Measurement::file), "row"));
  for (std::set<std::string>& names : facts) {
    names.erase("");
    if (!names.empty()) text += join(std::vector(names.begin(), names.end())) + "; ";
  }
  return text + format_index_list(std::vector(ranks.begin(), ranks.end())) + " ranks";
}

/// The starting document, with all that the rows agree on and the range that they cover.
Value measured_cluster(Value document, const std::string& system,
                       std::span<const Measurement> rows) {
  Value& cluster = *document.find("cluster");
  if (system.empty()) return document;
  cluster.set("preset", system);
  const Value hardware = stated_hardware(rows.front());
  for (const Value& entry : hardware.children()) {
    const bool agreed = std::ranges::all_of(rows, [&](const Measurement& row) {
      const Value other = stated_hardware(row);
      return other.find(entry.key()) == nullptr || other.find(entry.key())->text() == entry.text();
    });
    if (agreed && cluster.find(entry.key()) == nullptr) cluster.set(entry.key(), entry);
  }
  // The figures were fitted on this wiring, and would mislead on the preset's.
  for (const std::string key : {"nvlink", "nvlink_bandwidth", "gpus_per_node"}) {
    const auto stated = [&key](const Measurement& row) {
      const auto found = row.settings.find("cluster." + key);
      return found != row.settings.end() ? found->second : "";
    };
    const std::string first = stated(rows.front());
    if (!first.empty() && std::ranges::count(rows, first, stated) == std::ssize(rows))
      cluster.set(key, first);
  }
  if (const Value* wiring = cluster.find("nvlink"); wiring != nullptr && wiring->text() != "switch")
    cluster.set("nodes_per_domain", 1);
  const std::set<std::string> libraries = distinct(rows, &Measurement::library);
  if (libraries.size() == 1 && document.find("collectives")->find("library") == nullptr) {
    document.set_path("collectives.library", *libraries.begin());
  }
  document.set_path("collectives.profile.calibrated.ranks",
                    std::ranges::max(rows, {}, &Measurement::ranks).ranks);
  document.set_path("collectives.profile.calibrated.size",
                    to_exact_string(std::ranges::max(rows, {}, &Measurement::size).size));
  return document;
}

ErrorColumn column_of(std::string key, std::span<const Prediction> predictions) {
  const std::vector<double> errors = errors_of(predictions);
  return {std::move(key), {errors.begin(), errors.end()}};
}

void report_parameters(std::span<const FittedValue> values, TableReport& report) {
  Value& fitted = report.fields.set("parameters", Value::list());
  Value& left = report.fields.set("undetermined", Value::list());
  Value& meanings = report.details.set("meanings", Value::map());
  for (const FittedValue& value : values) {
    if (!value.determined) {
      left.push(value.name());
      continue;
    }
    Value& entry = fitted.push(Value::map());
    entry.set("name", value.name());
    entry.set("start", value.start);
    entry.set("value", value.value);
    meanings.set(value.name(), value.meaning);
  }
}

class CollectiveFit final : public TableFit {
 public:
  CollectiveFit(Measurements measured, const TableTask& task, ProgressMeter& progress)
      : model_(std::move(measured), task, progress) {}

  FitModel& model() override { return model_; }

  std::string conclude(const FitOutcome& outcome, TableReport& report) override {
    std::vector<ErrorColumn> columns{column_of("start_error", outcome.before),
                                     column_of("mean_error", outcome.fitted)};
    if (!outcome.held_out.empty()) {
      columns.push_back(column_of("cross_validated_error", outcome.held_out));
    }
    const GroupedErrors summary = group_errors(model_.measurements(), columns);
    report_parameters(outcome.parameters, report);
    report.fields.set("summary", summary.fields);
    report.warnings = warnings(summary.means[1]);
    return write_cluster_file(
        measured_cluster(model_.start().document(), model_.system(), model_.measurements()),
        outcome.parameters, notes(outcome.parameters, summary));
  }

  [[nodiscard]] PageRow page_row(std::size_t row) const override {
    return page_row_of(model_.measurements()[row]);
  }

 private:
  std::vector<std::string> warnings(double mean_error) {
    std::vector<std::string> all = model_.warnings();
    if (mean_error > poor_error) {
      all.push_back(fmt::format(
          "the fit is off by {:.0f}% on average; were an algorithm, a protocol or the NICs other "
          "than the tables say? A manifest can state them",
          100 * mean_error));
    }
    const Testbed& first = model_.start().of(model_.measurements().front());
    for (const std::string& warning : topology::cluster_warnings(first.scenario.cluster)) {
      all.push_back(warning);
    }
    for (const std::string& warning : model_.start().file_warnings()) all.push_back(warning);
    return all;
  }

  /// The file's opening comment.
  [[nodiscard]] std::vector<std::string> notes(std::span<const FittedValue> values,
                                               const GroupedErrors& summary) const {
    const std::string& system = model_.system();
    std::vector<std::string> lines{
        fmt::format("{}, fitted by weft calibrate",
                    !system.empty() ? "Collectives on " + system : std::string("Transports"))};
    for (const std::string& file : distinct(model_.measurements(), &Measurement::file)) {
      lines.push_back(describe_source(file, model_.measurements()));
    }
    lines.push_back(fmt::format("Mean absolute error: {:.1f}%", 100 * summary.means[1]));
    if (summary.means.size() > 2) {
      lines.back() += fmt::format(", or {:.1f}% cross-validated", 100 * summary.means[2]);
    }
    std::vector<std::string> alone;
    for (const FittedValue& value : values) {
      if (!value.determined) alone.push_back(value.name());
    }
    if (!alone.empty()) {
      lines.push_back(
          fmt::format("The data cannot determine these, which are left alone: {}.", join(alone)));
    }
    return lines;
  }

  ProfileModel model_;
};

}  // namespace

std::unique_ptr<TableFit> fit_of_collectives(Measurements measured, const TableTask& task,
                                             ProgressMeter& progress) {
  return std::make_unique<CollectiveFit>(std::move(measured), task, progress);
}

}  // namespace weft::analysis
