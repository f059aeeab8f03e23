#pragma once

#include <span>
#include <string>
#include <vector>

#include "reports/html/pages/sweep_cases.hpp"

namespace weft::reports::html {

/// Something that a study varies: a key, or its named cases.
struct Dimension {
  /// Empty for the named cases.
  std::string key;
  std::string name;
  /// In order of size if all have one, or else as met.
  std::vector<std::string> values;
  /// Of the values; empty unless all have one.
  std::vector<double> sizes;
  /// By case, a position in `values`.
  std::vector<std::size_t> of_case;

  [[nodiscard]] bool numeric() const { return !sizes.empty(); }
};

/// Some of a sweep's cases, laid out by the ways in which they differ.
struct SweepGrid {
  SweepGrid(Sweep& owner, SweptCases chosen, Metric measure);

  Sweep& sweep;
  SweptCases cases;
  /// What SweptCase::time is, for all that ran.
  Metric time;
  /// A key that follows from another, as zipped keys do, is not among them.
  std::vector<Dimension> dimensions;

  [[nodiscard]] bool serves() const { return time == mean_latency; }
  [[nodiscard]] bool has_one_work() const;
};

/// The time of the best case for each combination of these dimensions' values, as a coloured
/// table. Nothing if that would not fit on a screen.
Html sweep_matrix(const SweepGrid& grid, std::span<const Dimension> dimensions);

}  // namespace weft::reports::html
