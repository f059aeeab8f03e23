
#include <fmt/format.h>

#include "analysis/calibration/refit/planned_figures.hpp"
#include "analysis/calibration/refit/steps.hpp"
#include "analysis/serving/run_errors.hpp"
#include "analysis/serving/run_fit.hpp"

namespace weft::analysis {
namespace {

void report_serving(const RefitTask& task, const std::string& how, std::span<const ServingRun> runs,
                    std::span<const Metrics> predicted) {
  for (const NamedErrors& each : serving_errors(runs, predicted))
    task.on_errors(fmt::format("{}: {}", how, each.title), each.errors);
}

/// Each run is simulated in full, with figures fitted without any run that has its label.
std::vector<Metrics> predict_held_out(const ServingFit& fit, std::span<const ServingRun> runs,
                                      std::string ServingRun::* label) {
  std::vector<Metrics> predicted(runs.size());
  for (const Fold& fold : folds_by(runs, label)) {
    const std::vector<Metrics> own = fit.predict(fold.held_out, fit.fit_part(fold.fitted));
    for (std::size_t i = 0; i < own.size(); ++i) predicted[fold.held_out[i]] = own[i];
  }
  return predicted;
}

}  // namespace

void refit_serving(const Field& serving, const RefitTask& task) {
  serving.allow_keys({"table", "fit"});
  std::vector<std::string> warnings;
  const std::vector<ServingRun> runs = read_serving_runs(
      fmt::format("{}/{}.csv", task.data, serving["table"].text()), Value::map(), warnings);
  ProgressMeter progress;
  ServingFit fit(runs, read_planned_figures(serving["fit"]), {}, progress);
  const ProfileSettings fitted = fit.fit_all();
  for (const ProfileSetting& setting : fitted) write_to_presets(setting, task.top);

  report_serving(task, "fitted", runs, fit.predict(fit.all_rows(), fitted));
  if (!task.validate) return;
  report_serving(task, "without its series", runs,
                 predict_held_out(fit, runs, &ServingRun::series));
  report_serving(task, "without its model", runs, predict_held_out(fit, runs, &ServingRun::model));
}

}  // namespace weft::analysis
