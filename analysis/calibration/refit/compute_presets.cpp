#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "analysis/calibration/compute/kernel_model.hpp"
#include "analysis/calibration/compute/run_model.hpp"
#include "analysis/calibration/compute/runs_summary.hpp"
#include "analysis/calibration/refit/planned_figures.hpp"
#include "analysis/calibration/refit/planned_runs.hpp"
#include "analysis/calibration/refit/range_fit.hpp"
#include "analysis/calibration/refit/steps.hpp"

namespace weft::analysis {
namespace {

struct PlannedKernels {
  std::string table;
  models::GpuProfile gpu;
  std::vector<models::MeasuredKernel> kernels;
};

class ComputeRefit {
 public:
  explicit ComputeRefit(const RefitTask& task) : task_(task) {}

  void run(const Field& plan) {
    const Field runs = plan["runs"];
    // No fit may see what an earlier refit left in the presets.
    if (runs.present()) keep(read_planned_figures(runs["fit"]));
    fit_kernels(plan["kernels"]);
    if (runs.present()) fit_runs(runs);
    for (const PlannedKernels& planned : kernels_)
      report(planned.table, kernel_errors(with_settings(planned.gpu, settings_), planned.kernels));
    for (const ProfileSetting& setting : settings_) write_to_presets(setting, task_.top);
  }

 private:
  /// By row; empty where nothing was measured.
  using Errors = std::vector<std::optional<double>>;

  void report(const std::string& what, std::span<const double> errors) const {
    task_.on_errors(what, statistics_of(errors));
  }

  void report_by_table(const Errors& errors, std::string_view how) const {
    std::map<std::string, std::vector<double>> by_table;
    for (std::size_t i = 0; i < errors.size(); ++i) {
      if (const std::optional<double>& error = errors[i])
        by_table[rows_.tables[i] + (rows_.with_experts[i] ? " (experts)" : "")].push_back(*error);
    }
    for (const auto& [name, its] : by_table) report(fmt::format("{}, {}", name, how), its);
  }

  /// Later settings override earlier ones.
  void keep(const ProfileSettings& more) {
    settings_.insert(settings_.end(), more.begin(), more.end());
  }

  void fit_kernels(const Field& plan) {
    plan.allow_keys({"tables", "fit"});
    for (const Field& gpu : plan["tables"].entries()) {
      Value document = Value::map();
      const models::GpuProfile profile =
          models::read_gpu_profile(Field(document)["compute"], gpu.key());
      for (const std::string& name : texts_in_plan(gpu)) {
        std::vector<std::string> warnings;
        kernels_.push_back({name, with_settings(profile, settings_),
                            models::read_kernel_file(
                                fmt::format("{}/kernels/{}.csv", task_.data, name), warnings)});
        ensure(warnings.empty(), "the presets' own tables are used whole");
      }
    }
    const auto residuals = [&](const ProfileSettings& trial) {
      std::vector<double> all;
      for (const PlannedKernels& planned : kernels_) {
        for (const double error : kernel_errors(with_settings(planned.gpu, trial), planned.kernels))
          all.push_back(std::log1p(error));
      }
      return all;
    };
    keep(fit_settings(read_planned_figures(plan["fit"]), kernel_fit_options, residuals));
  }

  void fit_runs(const Field& plan) {
    plan.allow_keys({"tables", "fit", "memory", "range"});
    rows_ = read_planned_runs(plan["tables"], task_.data);
    for (TrainingRun& run : rows_.runs) run = with_settings(std::move(run), settings_);
    RunModel model(rows_.runs, read_planned_figures(plan["fit"]), {}, {progress_});
    model.fit();
    keep(model.fitted());

    Errors fitted;
    for (TrainingRun& run : rows_.runs) {
      run = with_settings(std::move(run), settings_);
      fitted.push_back(scores_.emplace_back(score_run(run, {progress_})).time_error());
    }
    report_by_table(fitted, "fitted");
    for (const auto& [name, runs] : rows_.unused) {
      std::vector<double> errors;
      for (const TrainingRun& run : runs)
        errors.push_back(
            score_run(with_settings(run, settings_), {progress_}).time_error().value_or(1));
      report(name + ", not used", errors);
    }
    const Errors within = held_out(model, rows_.by_group);
    const Errors across = held_out(model, rows_.by_table);
    report_by_table(within, "held out");
    report_by_table(across, "whole table held out");
    fit_allocators(read_planned_figures(plan["memory"]));
    fit_ranges(read_planned_figures(plan["range"]), within, across);
  }

  static Errors held_out(RunModel& model, std::span<const Fold> folds) {
    Errors errors(model.rows());
    for (const Fold& fold : folds) {
      model.fit_fold(fold.fitted);
      for (const std::size_t row : fold.held_out) errors[row] = model.predict(row).error;
    }
    return errors;
  }

  /// Of a run's reserved memory over the tensors that it is predicted to hold.
  [[nodiscard]] std::optional<double> reserved_ratio(std::size_t row) const {
    const ScoredRun& score = scores_[row];
    if (!score.run->measured_reserved) return std::nullopt;
    return score.run->measured_reserved->size / score.predicted_reserved *
           (score.training.reserved_memory / score.training.peak_memory);
  }

  /// To the rows that share it, if there are any.
  [[nodiscard]] ProfileSetting fit_slack(ProfileSetting slack,
                                         std::span<const std::size_t> rows) const {
    std::vector<double> ratios;
    for (const std::size_t row : rows) {
      const std::optional<double> ratio = reserved_ratio(row);
      if (ratio && applies_to(slack, rows_.runs[row])) ratios.push_back(*ratio);
    }
    std::ranges::sort(ratios);
    slack.determined = !ratios.empty();
    if (!slack.determined) return slack;
    const double median = ratios[ratios.size() / 2];
    slack.value = slack.key == "allocator_margin" ? ratios[ratios.size() * 9 / 10] / median - 1
                                                  : std::max(0.0, median - 1);
    return slack;
  }

  void fit_allocators(const ProfileSettings& slacks) {
    std::vector<std::size_t> all(scores_.size());
    std::iota(all.begin(), all.end(), 0);
    Errors errors(scores_.size());
    for (const ProfileSetting& slack : slacks) {
      keep({fit_slack(slack, all)});
      if (slack.key == "allocator_margin") continue;
      for (const Fold& fold : rows_.by_group) {
        const double factor = 1 + fit_slack(slack, fold.fitted).value;
        for (const std::size_t row : fold.held_out) {
          const std::optional<double> ratio = reserved_ratio(row);
          if (ratio && applies_to(slack, rows_.runs[row])) errors[row] = factor / *ratio - 1;
        }
      }
    }
    report_by_table(errors, "reserved memory held out");
  }

  void fit_ranges(ProfileSettings figures, const Errors& within, const Errors& across) {
    std::vector<HeldOutMiss> misses;
    for (std::size_t i = 0; i < scores_.size(); ++i) {
      misses.push_back({&rows_.runs[i], std::log1p(within[i].value_or(0)),
                        std::log1p(across[i].value_or(0)), rows_.with_experts[i],
                        scores_[i].training.waiting_share});
    }
    figures = fit_range(std::move(figures), misses);
    keep(figures);

    for (const auto miss : {&HeldOutMiss::within_table, &HeldOutMiss::across_tables}) {
      std::vector<double> logarithms;
      std::vector<double> ranges;
      std::vector<double> errors;
      for (const HeldOutMiss& run : misses) {
        logarithms.push_back(run.*miss);
        ranges.push_back(range_of(run, figures, miss == &HeldOutMiss::across_tables).total);
        errors.push_back(std::expm1(run.*miss));
      }
      const RangeStatistics range = range_statistics(logarithms, ranges);
      report(fmt::format("all runs, {}held out (the range holds {:.0f}%, and is {:.0f}% wide)",
                         miss == &HeldOutMiss::across_tables ? "whole table " : "",
                         100 * range.coverage, 100 * range.median_width),
             errors);
    }
  }

  const RefitTask& task_;
  ProgressMeter progress_;
  ProfileSettings settings_;
  std::vector<PlannedKernels> kernels_;
  PlannedRuns rows_;
  /// Of those rows, once they are fitted.
  std::vector<ScoredRun> scores_;
};

}  // namespace

void refit_compute(const Field& compute, const RefitTask& task) {
  compute.allow_keys({"kernels", "runs"});
  ComputeRefit(task).run(compute);
}

}  // namespace weft::analysis
