#include "analysis/calibration/compute/scored_run.hpp"

#include <algorithm>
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

ScoredRun score_run(const TrainingRun& run, const Replayer& replayer) {
  ScoredRun score{.run = &run, .error = run.error};
  if (!run.error.empty()) return score;
  // A listener stops the work by throwing, which must not pass for a fault of this row.
  bool listening = false;
  const auto tell_listener = [&](const Progress& /*replay*/) {
    listening = true;
    replayer.progress.tick();
    listening = false;
  };
  replayer.progress.tick();
  try {
    const simulation::Result result = simulation::simulate(
        simulation::read_scenario(run.scenario, replayer.algorithms),
        {.on_progress = tell_listener, .measure_contention = false, .explain_shortfalls = false});
    const backends::TrainingResult training = result.training.value_or(backends::TrainingResult());
    score.predicted = result.step_time;
    score.predicted_memory = training.peak_memory;
    score.fits_in_memory = training.fits_in_memory;
    score.breakdown = result.breakdown;
  } catch (const InputError& error) {
    if (listening) throw;
    score.error = error.what();
  } catch (const RunError& error) {
    if (listening) throw;
    score.error = run.place + ": " + error.what();
  }
  return score;
}

Value scored_run_fields(const ScoredRun& score) {
  const TrainingRun& run = *score.run;
  Value row = Value::map();
  row.set("run_id", run.id);
  if (!run.grade.empty()) row.set("grade", run.grade);
  row.set("measured_s", run.measured ? Value(run.measured->seconds()) : Value());
  if (run.measured_memory) row.set("measured_memory_bytes", run.measured_memory->count());
  if (!score.error.empty()) {
    row.set("error", score.error);
    return row;
  }
  row.set("predicted_s", score.predicted.seconds());
  row.set("predicted_memory_bytes", score.predicted_memory.count());
  row.set("fits_in_memory", score.fits_in_memory);
  row.set("stack", run.stack);
  Value& breakdown = row.set("breakdown_s", Value::map());
  for (std::size_t part = 0; part < workload::part_names.size(); ++part) {
    breakdown.set(workload::part_names.at(part),
                  score.breakdown[static_cast<workload::Part>(part)].seconds());
  }
  return row;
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
