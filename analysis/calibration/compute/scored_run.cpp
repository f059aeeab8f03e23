#include "analysis/calibration/compute/scored_run.hpp"

#include <algorithm>
#include <map>

#include "core/errors.hpp"
#include "simulation/simulate.hpp"

namespace weft::analysis {
namespace {

/// Null unless the peak was measured on one particular rank.
const backends::StageResult* stage_of(const std::optional<MeasuredPeak>& peak,
                                      const simulation::Result& result) {
  if (!peak || peak->of == MeasuredPeak::Of::any_rank) return nullptr;
  return peak->of == MeasuredPeak::Of::first_rank ? &result.stages.front() : &result.stages.back();
}

}  // namespace

std::optional<double> ScoredRun::time_error() const {
  if (!error.empty() || !run->measured) return std::nullopt;
  return predicted / *run->measured - 1;
}

std::optional<double> ScoredRun::memory_error() const {
  if (!error.empty() || !run->measured_memory) return std::nullopt;
  return predicted_memory / run->measured_memory->size - 1;
}

std::optional<double> ScoredRun::reserved_error() const {
  if (!error.empty() || !run->measured_reserved) return std::nullopt;
  return predicted_reserved / run->measured_reserved->size - 1;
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
    const simulation::Result result =
        simulation::simulate(simulation::read_scenario(run.scenario, replayer.algorithms),
                             simulation::RunOptions::plain(tell_listener));
    score.training = result.training.value_or(backends::TrainingResult());
    score.predicted = result.step_time;
    score.predicted_memory = score.training.peak_memory;
    score.predicted_reserved = score.training.reserved_memory;
    if (const auto* stage = stage_of(run.measured_memory, result))
      score.predicted_memory = stage->peak_memory;
    if (const auto* stage = stage_of(run.measured_reserved, result))
      score.predicted_reserved = stage->reserved_memory.value_or(Bytes());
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
  if (run.measured_memory) row.set("measured_memory_bytes", run.measured_memory->size.count());
  if (run.measured_reserved)
    row.set("measured_reserved_bytes", run.measured_reserved->size.count());
  if (run.fitted_in_memory) row.set("status", *run.fitted_in_memory ? "ok" : "oom");
  if (!score.error.empty()) {
    row.set("error", score.error);
    return row;
  }
  row.set("predicted_s", score.predicted.seconds());
  row.set("predicted_low_s", score.training.error.low_seconds(score.predicted));
  row.set("predicted_high_s", score.training.error.high_seconds(score.predicted));
  row.set("predicted_memory_bytes", score.predicted_memory.count());
  row.set("predicted_reserved_bytes", score.predicted_reserved.count());
  row.set("fits_in_memory", score.training.fits_in_memory);
  row.set("stack", run.stack);
  Value& breakdown = row.set("breakdown_s", Value::map());
  for (std::size_t part = 0; part < workload::part_names.size(); ++part) {
    breakdown.set(workload::part_names.at(part),
                  score.breakdown[static_cast<workload::Part>(part)].seconds());
  }
  return row;
}

}  // namespace weft::analysis
