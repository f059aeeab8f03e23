// `weft calibrate` for a GPU's compute profile.

#include <algorithm>

#include <fmt/core.h>

#include "analysis/calibration/training/fit.hpp"
#include "analysis/calibration/training/tables.hpp"
#include "core/field.hpp"
#include "core/text.hpp"
#include "core/text_table.hpp"
#include "core/yaml.hpp"
#include "reports/text/training_report.hpp"
#include "simulation/scenario.hpp"

namespace weft::analysis {
namespace {

constexpr int most_folds = 5;
/// A fit that stays this far out does not describe the runs.
constexpr double hopeless_error = 0.2;

/// What sets one machine apart from another with the same GPU, and whole runs can show.
constexpr auto run_keys = std::to_array<std::string_view>(
    {"sustained_clock", "sustained_clock_quantized", "sustained_clock_attention",
     "memory_efficiency", "host_slowness"});

/// The machine that a fit starts from.
struct Machine {
  /// Its `cluster`, `collectives` and `compute` sections, with any cluster file taken in.
  Value sections;
  models::GpuProfile gpu;
};

Machine read_machine(Value document) {
  document.erase("workload");
  document.erase("simulation");
  simulation::include_cluster_files(document);
  Machine machine{.sections = document};
  document.set_path("cluster.gpus", topology::Cluster::max_gpus);
  simulation::Scenario setting = simulation::read_setting(std::move(document));
  machine.gpu =
      models::read_gpu_profile(Field(setting.resolved)["compute"], setting.cluster.preset);
  return machine;
}

struct Errors {
  std::string key;
  std::string heading;
  std::vector<double> errors;
};

std::string name_of(const models::KernelShape& shape) {
  if (const auto* gemm = std::get_if<models::GemmShape>(&shape)) {
    return fmt::format("{} GEMM, m {} n {} k {}", name_in(models::precision_names, gemm->precision),
                       gemm->m, gemm->n, gemm->k);
  }
  const auto& attention = std::get<models::AttentionShape>(shape);
  return fmt::format("attention, batch {}, {} queries, {} heads", attention.batch,
                     attention.queries, attention.heads);
}

/// Gives measured rows the predictions that these errors mean: before, after and held out.
std::vector<PredictedRow> with_predictions(std::vector<PredictedRow> rows,
                                           const std::vector<Errors>& stages) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    PredictedRow& row = rows[i];
    const auto seconds = [&](std::size_t stage) {
      return row.measured_s.value_or(0) * (1 + stages[stage].errors[i]);
    };
    row.before_s = seconds(0);
    row.predicted_s = seconds(1);
    if (stages.size() > 2) row.held_out_s = seconds(2);
  }
  return rows;
}

Calibration conclude(const Machine& machine, const std::vector<ProfileSetting>& starts,
                     const std::vector<ProfileSetting>& fitted, const std::vector<Errors>& stages,
                     const std::string& evidence, std::vector<PredictedRow> rows) {
  Value file = Value::map();
  file.set("version", 1);
  file.fill_from(machine.sections);
  Calibration calibration;
  TableReport& report = calibration.report;
  report.rows = with_predictions(std::move(rows), stages);
  Value& parameters = report.fields.set("parameters", Value::list());
  TextTable table({"compute", ">before", ">after"});
  for (std::size_t i = 0; i < fitted.size(); ++i) {
    const ProfileSetting& setting = fitted[i];
    if (setting.determined) file.set_path("compute." + setting.key, setting.rounded());
    table.add({setting.key, starts[i].rounded().text(),
               setting.determined ? setting.rounded().text() : "not determined"});
    Value& entry = parameters.push(Value::map());
    entry.set("name", setting.key);
    entry.set("start", starts[i].rounded());
    entry.set("value", setting.rounded());
    entry.set("fitted", setting.determined);
  }
  if (std::ranges::none_of(fitted, &ProfileSetting::determined)) {
    report.warnings.emplace_back("the measurements changed no figure of the profile");
  }
  report.text = fmt::format("Fitted {} to {}.\n\n{}\n", machine.gpu.name, evidence, table.str());
  Value& errors = report.fields.set("errors", Value::map());
  for (const Errors& stage : stages) {
    const ErrorStatistics summary = statistics_of(stage.errors);
    errors.set(stage.key, reports::error_fields(summary));
    report.text += fmt::format("{:<10}{}\n", stage.heading, reports::describe_errors(summary));
  }
  calibration.file = fmt::format("# A compute profile fitted to {}.\n{}", evidence, to_yaml(file));
  return calibration;
}

}  // namespace

Calibration calibrate_on_runs(std::span<const std::string> paths, const Value& document) {
  std::vector<TrainingRun> runs = read_runs_on(paths, document);
  const auto left_out = std::erase_if(runs, [](const TrainingRun& run) {
    return run.grade == "C" || (run.error.empty() && !run.measured);
  });
  if (runs.empty()) throw InputError(paths.front() + ": no row has a real_ms to fit to");
  for (const TrainingRun& run : runs) {
    if (!run.error.empty()) throw InputError(run.error);
  }
  Value start = document;
  if (!names_cluster(start))
    start.set_path("cluster.preset", *runs.front().scenario.find("cluster")->find("preset"));
  const Machine machine = read_machine(start);
  std::vector<int> folds;
  std::vector<PredictedRow> rows;
  for (const TrainingRun& run : runs) {
    if (!run.gpu.empty() && run.gpu != machine.gpu.name) {
      throw InputError(
          fmt::format("{}: gpu: a profile is for one GPU, here {}, and this run is on {}",
                      run.place, machine.gpu.name, run.gpu));
    }
    folds.push_back(static_cast<int>(folds.size()) % most_folds);
    rows.push_back({run.id, run.measured.value_or(Time()).seconds()});
  }

  const std::vector<ProfileSetting> starts = settings_of(machine.gpu, run_keys);
  const std::vector<ProfileSetting> fitted = fit_to_runs(starts, runs);
  std::vector<Errors> errors{{"before", "Before", run_errors({}, runs)},
                             {"after", "After", run_errors(fitted, runs)}};
  if (runs.size() > 1)
    errors.push_back({"held_out", "Held out", held_out_errors(starts, fitted, runs, folds)});
  Calibration calibration =
      conclude(machine, starts, fitted, errors, counted(std::ssize(runs), "training run"), rows);
  std::vector<std::string>& warnings = calibration.report.warnings;
  std::ranges::copy(list_assumptions(runs), std::back_inserter(warnings));
  if (left_out > 0) {
    warnings.push_back(fmt::format("left out {} of grade C or without real_ms",
                                   counted(static_cast<std::int64_t>(left_out), "row")));
  }
  if (statistics_of(errors[1].errors).mean > hopeless_error) {
    throw InputError(fmt::format(
        "{}: no profile of {} comes near these runs ({}); check that real_ms is one step in "
        "milliseconds, and the layout columns",
        paths.front(), machine.gpu.name,
        reports::describe_errors(statistics_of(errors[1].errors))));
  }
  return calibration;
}

Calibration calibrate_on_kernels(std::span<const std::string> paths, const Value& document) {
  if (!names_cluster(document)) {
    throw InputError(paths.front() + ": a table of kernels does not name its GPU; give --cluster");
  }
  const Machine machine = read_machine(document);
  std::vector<models::MeasuredKernel> kernels;
  for (const std::string& path : paths) {
    std::ranges::copy(models::read_kernel_file(path), std::back_inserter(kernels));
  }
  std::vector<PredictedRow> rows;
  rows.reserve(kernels.size());
  for (const models::MeasuredKernel& kernel : kernels) {
    rows.push_back({name_of(kernel.shape), kernel.seconds});
  }
  const std::vector<ProfileSetting> starts = kernel_settings(machine.gpu);
  const std::vector<ProfileSetting> fitted = fit_to_kernels(starts, machine.gpu, kernels);
  return conclude(machine, starts, fitted,
                  {{"before", "Before", kernel_errors(machine.gpu, kernels)},
                   {"after", "After", kernel_errors(with_settings(machine.gpu, fitted), kernels)}},
                  counted(std::ssize(kernels), "kernel"), rows);
}

}  // namespace weft::analysis
