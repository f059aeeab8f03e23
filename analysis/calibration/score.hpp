#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/value.hpp"

namespace weft::analysis {

/// One row of a table of any kind, beside what is predicted for it.
struct PredictedRow {
  std::string name;
  std::optional<double> measured_s;
  std::optional<double> predicted_s;
  /// Of a fit: with the profile that it started from, and when fitted without this row.
  std::optional<double> before_s;
  std::optional<double> held_out_s;
  bool scored = true;
  /// Why it has no prediction, or is not scored.
  std::string note;

  /// Of a collective. Rows with the same `series` and `curve` differ only in size.
  std::string series;
  std::string curve;
  std::string algorithm;
  double bytes = 0;
  /// Over a time, this gives bus bandwidth.
  double bus_bytes = 0;

  /// Of a training run.
  std::optional<double> measured_memory_bytes;
  std::optional<double> predicted_memory_bytes;

  [[nodiscard]] std::optional<double> error_of(std::optional<double> seconds) const {
    if (!seconds || !measured_s) return std::nullopt;
    return *seconds / *measured_s - 1;
  }
};

/// What `score` or `calibrate` has to say, for programs and for people.
struct TableReport {
  Value fields = Value::map();
  std::string text;
  std::vector<std::string> warnings;
  /// One for each row that could not be simulated.
  std::vector<std::string> errors;
  /// For the charts of --report.
  std::vector<PredictedRow> rows;
};

/// Predicts each row of these tables or logs of collectives. `document` is as for Testbeds. Throws
/// InputError for a file that cannot be read, or whose units cannot be right.
TableReport score_collectives(std::span<const std::string> paths, const Value& document);

}  // namespace weft::analysis
