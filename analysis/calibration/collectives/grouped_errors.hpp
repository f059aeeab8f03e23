#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/measurements/measurement.hpp"
#include "core/value.hpp"

namespace weft::analysis {

/// Whether a row counts in a fit or a score.
inline bool is_scored(const Measurement& row) {
  return row.time && row.excluded.empty();
}

/// The errors of one way of predicting the rows.
struct ErrorColumn {
  std::string key;  ///< In JSON.
  /// By row; empty where there is none.
  std::vector<std::optional<double>> errors;
};

/// Mean absolute error: of all scored rows, and by system, library, collective, rank count, size
/// and grade, wherever the rows differ in that.
struct GroupedErrors {
  /// Empty if no row could be scored.
  Value fields = Value::list();
  /// Of all rows, for each column.
  std::vector<double> means;
};

GroupedErrors group_errors(std::span<const Measurement> rows, std::span<const ErrorColumn> columns);

}  // namespace weft::analysis
