#pragma once

#include <span>

#include "analysis/calibration/compute/scored_run.hpp"
#include "analysis/calibration/errors.hpp"

namespace weft::analysis {

struct RangeStatistics {
  int rows = 0;
  /// The share of them that their 80% range held.
  double coverage = 0;
  /// From end to end, over the prediction.
  double median_width = 0;
};

/// `misses` are logarithms of ratios, and `ranges` the halves of their ranges.
RangeStatistics range_statistics(std::span<const double> misses, std::vector<double> ranges);

/// Of the rows that say whether they ran out of memory, whatever their grade.
struct FitStatistics {
  int rows = 0;
  int agreeing = 0;
  /// Predicted to fit, but did not.
  int unsafe = 0;
  /// Those with several layouts, one of which is predicted to fit,
  int jobs = 0;
  /// and those in which the one predicted fastest of such really ran.
  int best_ran = 0;
};

/// Over the rows that were simulated and measured, less those of grade C.
struct RunsSummary {
  ErrorStatistics time;
  ErrorStatistics memory;
  ErrorStatistics reserved;
  /// For each job that was run in several layouts: how much slower than the best the one that is
  /// predicted fastest was measured to be.
  ErrorStatistics layout_choice;
  RangeStatistics range;
  FitStatistics fits;
};

RunsSummary summarize_runs(std::span<const ScoredRun> scores);

/// The `summary` of a score.
Value summary_fields(const RunsSummary& summary);

}  // namespace weft::analysis
