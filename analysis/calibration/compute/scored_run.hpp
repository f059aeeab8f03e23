#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/calibration/compute/runs.hpp"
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
  /// These two are of the rank that was measured, or else of the fullest.
  Bytes predicted_memory;
  Bytes predicted_reserved;
  backends::TrainingResult training;
  backends::PartTimes breakdown;

  /// Prediction over measurement, less one. Nothing if either is missing.
  [[nodiscard]] std::optional<double> time_error() const;
  [[nodiscard]] std::optional<double> memory_error() const;
  [[nodiscard]] std::optional<double> reserved_error() const;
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

}  // namespace weft::analysis
