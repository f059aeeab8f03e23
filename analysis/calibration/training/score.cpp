#include "analysis/calibration/training/score.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/errors.hpp"
#include "core/yaml.hpp"
#include "simulation/simulate.hpp"

namespace weft::analysis {
namespace {

/// The scenario without the choices that a layout search would make.
std::string job_of(const TrainingRun& run) {
  Value scenario = run.scenario;
  for (const char* key : {"parallel", "micro_batch", "sequence_parallel", "pipeline_layout",
                          "context_exchange", "overlap", "recompute"}) {
    scenario.find("workload")->erase(key);
  }
  return to_yaml(scenario);
}

std::vector<double> layout_regrets(const std::vector<const ScoredRun*>& scores) {
  std::map<std::string, std::vector<const ScoredRun*>> jobs;
  for (const ScoredRun* score : scores) jobs[job_of(*score->run)].push_back(score);
  const auto measured = [](const ScoredRun* score) {
    return score->run->measured.value_or(Time());
  };

  std::vector<double> regrets;
  for (const auto& [job, layouts] : jobs) {
    const auto [fastest, slowest] = std::ranges::minmax(layouts, {}, &ScoredRun::predicted);
    if (fastest->predicted == slowest->predicted) continue;  // one layout, measured again
    regrets.push_back(measured(fastest) / measured(std::ranges::min(layouts, {}, measured)) - 1);
  }
  return regrets;
}

}  // namespace

std::optional<double> ScoredRun::time_error() const {
  if (!error.empty() || !run->measured) return std::nullopt;
  return predicted / *run->measured - 1;
}

std::optional<double> ScoredRun::memory_error() const {
  if (!error.empty() || !run->measured_memory) return std::nullopt;
  return predicted_memory / *run->measured_memory - 1;
}

ScoredRun score_run(const TrainingRun& run) {
  ScoredRun score{.run = &run, .error = run.error};
  if (!run.error.empty()) return score;
  try {
    const simulation::Result result = simulation::simulate(simulation::read_scenario(run.scenario));
    const backends::TrainingResult training = result.training.value_or(backends::TrainingResult());
    score.predicted = result.step_time;
    score.predicted_memory = training.peak_memory;
    score.fits_in_memory = training.fits_in_memory;
    score.breakdown = result.breakdown;
  } catch (const InputError& error) {
    score.error = error.what();
  } catch (const RunError& error) {
    score.error = run.place + ": " + error.what();
  }
  return score;
}

ErrorStatistics statistics_of(std::span<const double> errors) {
  ErrorStatistics summary{.rows = static_cast<int>(errors.size())};
  for (const double error : errors) {
    summary.mean += std::abs(error) / summary.rows;
    summary.bias += error / summary.rows;
    summary.worst = std::max(summary.worst, std::abs(error));
  }
  return summary;
}

RunsSummary summarize_runs(std::span<const ScoredRun> scores) {
  std::vector<double> times;
  std::vector<double> memories;
  std::vector<const ScoredRun*> timed;
  for (const ScoredRun& score : scores) {
    if (score.run->grade == "C") continue;
    if (const auto error = score.memory_error()) memories.push_back(*error);
    if (const auto error = score.time_error()) {
      times.push_back(*error);
      timed.push_back(&score);
    }
  }
  return {statistics_of(times), statistics_of(memories), statistics_of(layout_regrets(timed))};
}

}  // namespace weft::analysis
