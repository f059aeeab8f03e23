// Tables of serving runs, as a kind of table.
#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/format.h>

#include "analysis/calibration/compute/machine.hpp"
#include "analysis/calibration/table_kind.hpp"
#include "analysis/serving/run_errors.hpp"
#include "analysis/serving/run_fit.hpp"
#include "core/output_file.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"

namespace weft::analysis {
namespace {

std::vector<ServingRun> read_all_runs(const TableTask& task, std::vector<std::string>& warnings) {
  std::vector<ServingRun> runs;
  for (const std::string& path : task.paths)
    std::ranges::move(read_serving_runs(path, task.scenario, warnings), std::back_inserter(runs));
  return runs;
}

/// One time for a row: between tokens, or else the first other that it has.
std::optional<double> headline_seconds(const ServingRun& run, const Metrics& metrics) {
  for (const Metric metric : {Metric::tpot, Metric::latency, Metric::output_rate, Metric::ttft,
                              Metric::median_itl, Metric::median_ttft}) {
    const std::optional<double> value = metrics[metric];
    if (run.measured[metric]) return value && metric == Metric::output_rate ? 1 / *value : value;
  }
  return std::nullopt;
}

PageRow page_row_of(const ServingRun& run, const Metrics& predicted) {
  PageRow row{run.id, headline_seconds(run, run.measured), headline_seconds(run, predicted)};
  row.facts.set("model", run.model);
  row.facts.set("series", run.series);
  return row;
}

Value summary_fields(std::span<const ServingRun> runs, std::span<const Metrics> predicted) {
  Value summary = Value::map();
  for (const NamedErrors& each : serving_errors(runs, predicted)) {
    Value& fields = summary.set(each.key, error_fields(each.errors));
    fields.set("median_abs_error", each.errors.median);
    fields.set("title", each.title);
  }
  return summary;
}

class ServingScore final : public TableScore {
 public:
  ServingScore(const TableTask& task, ProgressMeter& progress)
      : task_(task),
        progress_(progress),
        runs_(read_all_runs(task, warnings_)),
        predicted_(runs_.size()) {}

  [[nodiscard]] std::size_t rows() const override { return runs_.size(); }

  Value predict(std::size_t row) override {
    const ServingRun& run = runs_[row];
    Value fields = Value::map();
    fields.set("id", run.id);
    fields.set("series", run.series);
    fields.set("model", run.model);
    std::string error = run.error;
    try {
      if (error.empty()) simulate(row);
    } catch (const InputError& refusal) {
      error = refusal.what();
    } catch (const RunError& failure) {
      error = failure.what();
    }
    if (!error.empty())
      fields.set("error", error.starts_with(run.where) ? error : run.where + ": " + error);
    for (std::size_t i = 0; i < metric_fields.size(); ++i) {
      if (const auto value = run.measured.values.at(i))
        fields.set(fmt::format("measured_{}", metric_fields.at(i)), *value);
      if (const auto value = predicted_[row].values.at(i))
        fields.set(fmt::format("predicted_{}", metric_fields.at(i)), *value);
    }
    return fields;
  }

  void conclude(TableReport& report) const override {
    report.fields.set("summary", summary_fields(runs_, predicted_));
    report.warnings = warnings_;
  }

  [[nodiscard]] PageRow page_row(std::size_t row) const override {
    return page_row_of(runs_[row], predicted_[row]);
  }

 private:
  void simulate(std::size_t row) {
    const simulation::Scenario scenario =
        simulation::read_scenario(runs_[row].scenario, task_.algorithms);
    if (task_.export_folder) {
      // A row's id is a user's text, and no name for a file.
      OutputFile file(
          (std::filesystem::path(*task_.export_folder) / fmt::format("row{}.yaml", row + 1))
              .string());
      file.write(to_yaml(scenario.resolved));
      file.commit();
    }
    std::vector<std::string> own;
    predicted_[row] =
        predict_run(scenario, {}, [this](const Progress& /*progress*/) { progress_.tick(); }, &own);
    for (std::string& warning : own) {
      if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(std::move(warning));
    }
  }

  const TableTask& task_;
  ProgressMeter& progress_;
  std::vector<std::string> warnings_;
  std::vector<ServingRun> runs_;
  std::vector<Metrics> predicted_;
};

Machine machine_of_runs(const TableTask& task, std::span<const ServingRun> runs) {
  std::set<std::string> presets;
  for (const ServingRun& run : runs) {
    if (!run.error.empty()) throw InputError(run.error);
    if (!headline_seconds(run, run.measured))
      throw InputError(run.where + ": this row has no measurement to fit");
    if (!names_cluster(task.scenario))
      presets.insert(run.scenario.find("cluster")->find("preset")->text());
  }
  if (presets.size() > 1) {
    throw InputError(fmt::format(
        "{}: a profile is of one GPU, but these runs are on {}; fit the rows of each apart",
        task.paths.front(), join(std::vector(presets.begin(), presets.end()))));
  }
  Value document = task.scenario;
  if (!presets.empty()) document.set_path("cluster.preset", *presets.begin());
  return read_machine(std::move(document), task);
}

/// Those in which one machine and its software are most likely to differ from another.
ProfileSettings figures_to_calibrate(const Machine& machine) {
  constexpr std::array<std::string_view, 7> of_gpu{
      "weight_efficiency", "cache_efficiency",        "inference_gemm_speed", "graph_gemm_latency",
      "expert_efficiency", "expert_arithmetic_speed", "host_slowness"};
  ProfileSettings figures = settings_of(machine.gpu, of_gpu);
  if (machine.pcie_efficiency)
    figures.push_back({std::string(pcie_figure), *machine.pcie_efficiency});
  return figures;
}

class ServingCalibration final : public TableFit, private FitModel {
 public:
  ServingCalibration(const TableTask& task, ProgressMeter& progress)
      : runs_(read_all_runs(task, warnings_)),
        machine_(machine_of_runs(task, runs_)),
        settings_(figures_to_calibrate(machine_)),
        fit_(runs_, settings_, task.algorithms, progress) {}

  FitModel& model() override { return *this; }

  std::string conclude(const FitOutcome& outcome, TableReport& report) override {
    machine_.sections.set_path("compute.serving_measured", true);
    std::string file = conclude_compute_fit(machine_, outcome, "serving run", report);
    report.fields.set("summary", summary_);
    std::ranges::copy(warnings_, std::back_inserter(report.warnings));
    return file;
  }

  [[nodiscard]] PageRow page_row(std::size_t row) const override {
    return page_row_of(runs_[row], {});
  }

 private:
  [[nodiscard]] std::size_t rows() const override { return runs_.size(); }

  Prediction predict(std::size_t row) override {
    const ServingRun& run = runs_[row];
    const std::optional<double> seconds =
        headline_seconds(run, fit_.predict(std::array{row}, settings_).front());
    if (!seconds)
      throw InputError(run.where + ": an answer of one token has no time between tokens");
    return {*seconds, *seconds / headline_seconds(run, run.measured).value_or(1) - 1};
  }

  void check_start(std::span<const Prediction> before) override {
    constexpr double most_factor = 10;
    for (std::size_t row = 0; row < before.size(); ++row) {
      if (const double ratio = 1 + before[row].error;
          ratio > most_factor || ratio < 1 / most_factor) {
        throw InputError(
            fmt::format("{}: Weft predicts {:.3g} times what was measured, which no fit can mend; "
                        "are its times in milliseconds?",
                        runs_[row].where, ratio));
      }
    }
  }

  std::vector<FittedValue> fit() override {
    settings_ = fit_.fit_all();
    summary_ = summary_fields(runs_, fit_.predict(fit_.all_rows(), settings_));
    return fitted_values(fit_.starts(), settings_);
  }

  /// By series; or if there is only one, every fifth row.
  [[nodiscard]] std::vector<Fold> folds() const override {
    if (auto folds = folds_by(runs_, &ServingRun::series); folds.size() > 1) return folds;
    return runs_.size() < most_folds ? std::vector<Fold>() : folds_in_turn(runs_.size());
  }

  void fit_fold(std::span<const std::size_t> fitted) override { settings_ = fit_.fit_part(fitted); }

  std::vector<std::string> warnings_;
  std::vector<ServingRun> runs_;
  Machine machine_;
  ProfileSettings settings_;
  ServingFit fit_;
  Value summary_;
};

}  // namespace

TableKind serving_run_tables() {
  return {.name = "serving runs",
          .recognises = is_serving_table,
          .read_to_score = [](const TableTask& task,
                              ProgressMeter& progress) -> std::unique_ptr<TableScore> {
            return std::make_unique<ServingScore>(task, progress);
          },
          .read_to_fit = [](const TableTask& task,
                            ProgressMeter& progress) -> std::unique_ptr<TableFit> {
            return std::make_unique<ServingCalibration>(task, progress);
          },
          .exports = true};
}

}  // namespace weft::analysis
