#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/calibration/score.hpp"
#include "analysis/measurements/measurement.hpp"
#include "core/value.hpp"

namespace weft::analysis {

/// Whether a row counts in a fit or a score.
inline bool is_scored(const Measurement& row) {
  return row.time && row.excluded.empty();
}

/// The row as a report shows it, so far with no prediction.
PredictedRow for_report(const Measurement& row);

/// One way of predicting the rows.
struct Predictions {
  std::string key;  ///< In JSON.
  std::string heading;
  /// By row; empty where there is none.
  std::vector<std::optional<Time>> times;
};

/// Mean absolute error: of all scored rows, and by system, library, collective, rank count, size
/// and grade, wherever the rows differ in that.
struct ErrorSummary {
  Value fields = Value::list();
  /// Empty if no row could be scored.
  std::string text;
  /// Of all rows, for each way of predicting them.
  std::vector<double> means;
};

ErrorSummary summarise_errors(std::span<const Measurement> rows, std::span<const Predictions> ways);

}  // namespace weft::analysis
