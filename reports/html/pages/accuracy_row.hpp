#pragma once

#include <optional>
#include <string>

#include "reports/data.hpp"

namespace weft::reports::html {

/// Of a row in the page's table, to which its points lead.
inline std::string id_of_row(std::size_t place) {
  return "row-" + std::to_string(place + 1);
}

/// One row of a table of any kind, beside what is predicted for it: an item of `details.page.rows`.
struct AccuracyRow {
  AccuracyRow(Data row, std::size_t place) : data(row), id(id_of_row(place)) {}

  [[nodiscard]] std::optional<double> error_of(std::optional<double> seconds) const {
    if (!seconds || !measured_s) return std::nullopt;
    return *seconds / *measured_s - 1;
  }

  Data data;
  std::string id;
  std::string name = data["name"].text();
  std::optional<double> measured_s = data["measured_s"].number();
  std::optional<double> predicted_s = data["predicted_s"].number();
  /// Of a fit: with the profile that it started from, and when fitted without this row.
  std::optional<double> before_s = data["before_s"].number();
  std::optional<double> held_out_s = data["held_out_s"].number();
  bool scored = data["scored"].is_true();
  /// Why it has no prediction, or is not scored.
  std::string note = data["note"].text();

  /// Of a collective. Rows with the same `series` and `curve` differ only in size.
  std::string series = data["series"].text();
  std::string curve = data["curve"].text();
  std::string algorithm = data["algorithm"].text();
  double bytes = data["bytes"].number_or_zero();
  /// Over a time, this gives bus bandwidth.
  double bus_bytes = data["bus_bytes"].number_or_zero();

  /// Of a training run.
  std::optional<double> measured_memory_bytes = data["measured_memory_bytes"].number();
  std::optional<double> predicted_memory_bytes = data["predicted_memory_bytes"].number();
};

}  // namespace weft::reports::html
