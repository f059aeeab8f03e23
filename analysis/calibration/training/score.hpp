#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/calibration/training/runs.hpp"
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

ScoredRun score_run(const TrainingRun& run);

struct ErrorStatistics {
  int rows = 0;
  double mean = 0;   ///< Of the absolute errors.
  double worst = 0;  ///< Likewise.
  double bias = 0;   ///< The mean of the signed errors.
};

ErrorStatistics statistics_of(std::span<const double> errors);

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
