// Tables of training runs, as a kind of table.

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include <fmt/core.h>

#include "analysis/calibration/compute/calibrated_runs.hpp"
#include "analysis/calibration/compute/machine.hpp"
#include "analysis/calibration/compute/run_columns.hpp"
#include "analysis/calibration/compute/run_model.hpp"
#include "analysis/calibration/compute/runs_summary.hpp"
#include "analysis/calibration/table_kind.hpp"
#include "core/dotted.hpp"
#include "core/output_file.hpp"
#include "core/table.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"
#include "models/kernels/kernel_costs.hpp"
#include "simulation/scenario.hpp"

namespace weft::analysis {
namespace {

/// A fit that stays this far out does not describe the runs.
constexpr double hopeless_error = 0.2;

/// What sets one machine apart from another with the same GPU, and whole runs can show.
constexpr auto run_keys = std::to_array<std::string_view>(
    {"sustained_clock", "sustained_clock_quantized", "sustained_clock_attention",
     "memory_efficiency", "host_slowness"});

/// The preset behind the cluster that `document` names; empty if it names none.
std::string preset_of(const TableTask& task) {
  Value document = task.scenario;
  if (!names_cluster(document)) return "";
  document.erase("workload");
  if (document.find("cluster")->find("gpus") == nullptr) document.set_path("cluster.gpus", 1);
  return simulation::read_setting(std::move(document), task.algorithms).cluster.preset;
}

void move_to(TrainingRun& run, const Value& document, const std::string& preset) {
  if (!preset.empty()) {
    Value& cluster = *run.scenario.find("cluster");
    cluster.erase("preset");
    if (!run.gpu.empty() && run.gpu != preset) {
      run.assumptions.push_back(
          fmt::format("it ran on {}, and is predicted on {}", run.gpu, preset));
      cluster.children().remove_if([](const Value& entry) { return entry.key() != "gpus"; });
      run.scenario.erase("compute");
    }
  } else if (run.gpu.empty()) {
    run.error = run.place + ": gpu: the row names none; give one, or use --cluster";
  }
  Value scenario = document;
  scenario.fill_from(run.scenario);
  run.scenario = std::move(scenario);
  if (const Value* chosen = run.scenario.find("workload")->find("stack")) {
    run.stack = (chosen->is_map() ? chosen->find("preset") : chosen)->text();
  }
}

/// Numbered, so that it is unique, and made only of characters that are safe in a path.
std::string file_name(const TrainingRun& run, std::size_t row) {
  std::string name = run.id == run.place ? "run" : run.id.substr(0, 100);
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
  return fmt::format("{:03}-{}.yaml", row + 1, name);
}

/// Resolved, so that it stands without the table or any cluster file.
void export_run(const TrainingRun& run, const std::string& path, const TableTask& task) {
  OutputFile file(path);
  file.write(to_yaml(simulation::read_scenario(run.scenario, task.algorithms).resolved));
  file.commit();
}

/// The runs of all the tables. What the task says, such as a cluster, overrides each row.
std::vector<TrainingRun> read_runs(const TableTask& task) {
  const std::string preset = preset_of(task);
  std::vector<TrainingRun> runs;
  for (const std::string& path : task.paths) {
    for (TrainingRun& run : read_training_runs(path)) {
      if (run.error.empty()) move_to(run, task.scenario, preset);
      runs.push_back(std::move(run));
    }
  }
  return runs;
}

/// Each distinct assumption once, with the first row that needs it and how many do.
std::vector<std::string> list_assumptions(std::span<const TrainingRun> runs) {
  std::map<std::string, std::vector<const TrainingRun*>> rows;
  for (const TrainingRun& run : runs) {
    for (const std::string& assumption : run.assumptions) rows[assumption].push_back(&run);
  }
  std::vector<std::string> warnings;
  for (const TrainingRun& run : runs)
    std::ranges::copy(run.table_warnings, std::back_inserter(warnings));
  for (const auto& [assumption, its] : rows) {
    const std::int64_t more = std::ssize(its) - 1;
    warnings.push_back(
        fmt::format("{}: {}{}", its.front()->place, assumption,
                    more > 0 ? fmt::format(" ({})", counted(more, "more row")) : ""));
  }
  return warnings;
}

class RunScore final : public TableScore {
 public:
  RunScore(const TableTask& task, ProgressMeter& progress)
      : task_(task), replayer_{progress, task.algorithms}, runs_(read_runs(task)) {}

  [[nodiscard]] std::size_t rows() const override { return runs_.size(); }

  Value predict(std::size_t row) override {
    const ScoredRun& score = scores_.emplace_back(score_run(runs_[row], replayer_));
    const std::string folder = task_.export_folder.value_or("");
    if (score.error.empty() && !folder.empty()) {
      export_run(runs_[row], folder + "/" + file_name(runs_[row], row), task_);
    }
    return scored_run_fields(score);
  }

  void conclude(TableReport& report) const override {
    report.fields.set("summary", summary_fields(summarize_runs(scores_)));
    report.warnings = list_assumptions(runs_);
  }

  [[nodiscard]] PageRow page_row(std::size_t index) const override {
    const TrainingRun& run = runs_[index];
    const ScoredRun& score = scores_[index];
    PageRow row{.name = run.id, .scored = run.scored()};
    if (run.measured) row.measured_s = run.measured->seconds();
    if (run.measured_memory)
      row.facts.set("measured_memory_bytes", run.measured_memory->size.real());
    if (!score.error.empty()) {
      row.facts.set("note", score.error);
      return row;
    }
    row.predicted_s = score.predicted.seconds();
    row.facts.set("predicted_memory_bytes", score.predicted_memory.real());
    if (!score.training.fits_in_memory) row.facts.set("note", "predicted not to fit");
    if (run.grade == "C") row.facts.set("note", "not scored: grade C");
    return row;
  }

 private:
  const TableTask& task_;
  Replayer replayer_;
  std::vector<TrainingRun> runs_;
  std::vector<ScoredRun> scores_;
};

/// The task's cluster, or else the runs' own GPU. Throws InputError unless they are all on it.
Machine machine_for_runs(const TableTask& task, std::span<const TrainingRun> runs) {
  Value start = task.scenario;
  if (!names_cluster(start)) {
    start.set_path("cluster.preset", *runs.front().scenario.find("cluster")->find("preset"));
  }
  // A limit that all the runs had is the machine's.
  const auto limit_of = [](const TrainingRun& run) {
    const Value* limit = find_dotted(run.scenario, "compute.power_limit");
    return limit == nullptr ? std::string() : limit->text();
  };
  const std::string limit = limit_of(runs.front());
  if (!limit.empty() && std::ranges::count(runs, limit, limit_of) == std::ssize(runs))
    start.set_path("compute.power_limit", limit);
  Machine machine = read_machine(start, task);
  for (const TrainingRun& run : runs) {
    if (run.gpu.empty() || run.gpu == machine.gpu.name) continue;
    throw InputError(
        fmt::format("{}: gpu: a profile is for one GPU, here {}, and this run is on {}", run.place,
                    machine.gpu.name, run.gpu));
  }
  return machine;
}

/// With the clocks that its rated power gives, for a fit to start from.
models::GpuProfile with_clocks(models::GpuProfile gpu) {
  gpu.power_limit.reset();
  gpu.sustained_clock = sustained_gemm_clock(gpu, models::Precision::bf16);
  gpu.sustained_clock_quantized = sustained_gemm_clock(gpu, models::Precision::fp8_cs);
  gpu.sustained_clock_attention = sustained_attention_clock(gpu);
  return gpu;
}

class RunFit final : public TableFit {
 public:
  RunFit(const std::vector<TrainingRun>& runs, std::int64_t left_out, const TableTask& task,
         ProgressMeter& progress)
      : first_path_(task.paths.front()),
        left_out_(left_out),
        machine_(machine_for_runs(task, runs)),
        replayer_{progress, task.algorithms},
        model_(runs, settings_of(with_clocks(machine_.gpu), run_keys), folds_in_turn(runs.size()),
               replayer_) {}

  FitModel& model() override { return model_; }

  std::string conclude(const FitOutcome& outcome, TableReport& report) override {
    const ErrorStatistics errors = statistics_of(errors_of(outcome.fitted));
    if (errors.mean > hopeless_error) {
      throw InputError(fmt::format(
          "{}: no profile of {} comes near these runs ({}); check that real_ms is one step in "
          "milliseconds, and the layout columns",
          first_path_, machine_.gpu.name, describe_errors(errors)));
    }
    machine_.sections.set_path("compute.calibrated",
                               calibrated_section(model_.runs(), outcome, replayer_));
    std::string file = conclude_compute_fit(machine_, outcome, "training run", report);
    std::ranges::copy(list_assumptions(model_.runs()), std::back_inserter(report.warnings));
    if (left_out_ > 0) {
      report.warnings.push_back(
          fmt::format("left out {} of grade C or without real_ms", counted(left_out_, "row")));
    }
    return file;
  }

  [[nodiscard]] PageRow page_row(std::size_t row) const override {
    const TrainingRun& run = model_.runs()[row];
    return {run.id, run.measured.value_or(Time()).seconds()};
  }

 private:
  std::string first_path_;
  std::int64_t left_out_;
  Machine machine_;
  Replayer replayer_;
  RunModel model_;
};

bool is_run_table(std::string_view text) {
  return Table::has_header(text, run_telling_columns);
}

std::unique_ptr<TableScore> score_of_runs(const TableTask& task, ProgressMeter& progress) {
  return std::make_unique<RunScore>(task, progress);
}

std::unique_ptr<TableFit> fit_of_runs(const TableTask& task, ProgressMeter& progress) {
  std::vector<TrainingRun> runs = read_runs(task);
  const auto left_out = std::erase_if(runs, [](const TrainingRun& run) {
    return run.grade == "C" || (run.error.empty() && !run.measured);
  });
  if (runs.empty()) throw InputError(task.paths.front() + ": no row has a real_ms to fit to");
  for (const TrainingRun& run : runs) {
    if (!run.error.empty()) throw InputError(run.error);
  }
  return std::make_unique<RunFit>(runs, static_cast<std::int64_t>(left_out), task, progress);
}

}  // namespace

TableKind training_run_tables() {
  return {.name = "training runs",
          .recognises = is_run_table,
          .read_to_score = score_of_runs,
          .read_to_fit = fit_of_runs,
          .exports = true};
}

}  // namespace weft::analysis
