#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/calibration/compute/runs.hpp"
#include "analysis/calibration/errors.hpp"
#include "analysis/calibration/progress_meter.hpp"
#include "collectives/settings.hpp"
#include "simulation/result.hpp"

namespace weft::analysis {

/// A run beside its prediction.
struct ScoredRun {
  const TrainingRun* run = nullptr;
  /// Why it could not be simulated; empty if it was.
  std::string error;
  Time predicted;
  Bytes predicted_memory;
  bool fits_in_memory = true;
  backends::PartTimes breakdown;

  /// Prediction over measurement, less one. Nothing if either is missing.
  [[nodiscard]] std::optional<double> time_error() const;
  [[nodiscard]] std::optional<double> memory_error() const;
};

/// What every replay of a run is given.
struct Replayer {
  ProgressMeter& progress;
  collectives::AddedAlgorithms algorithms;
};

/// Throws only what the meter's listener does.
ScoredRun score_run(const TrainingRun& run, const Replayer& replayer);
/// Its entry in the `rows` of a score.
Value scored_run_fields(const ScoredRun& score);

/// Over the rows that were simulated and measured, less those of grade C.
struct RunsSummary {
  ErrorStatistics time;
  ErrorStatistics memory;
  /// For each job that was run in several layouts: how much slower than the best the one that is
  /// predicted fastest was measured to be.
  ErrorStatistics layout_choice;
};

RunsSummary summarize_runs(std::span<const ScoredRun> scores);

}  // namespace weft::analysis
