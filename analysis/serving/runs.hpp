// Tables of measured serving runs. docs/serving.md lists their columns.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.hpp"

namespace weft::analysis {

/// What a benchmark reports of a run. The times are in seconds, and means unless they say
/// otherwise.
enum class Metric : std::uint8_t { ttft, tpot, latency, output_rate, median_ttft, median_itl };
inline constexpr std::array<std::string_view, 6> metric_fields{
    "ttft_s", "tpot_s", "latency_s", "output_tokens_per_s", "ttft_p50_s", "itl_p50_s"};

struct Metrics {
  std::array<std::optional<double>, metric_fields.size()> values;

  std::optional<double>& operator[](Metric metric) {
    return values.at(static_cast<std::size_t>(metric));
  }
  const std::optional<double>& operator[](Metric metric) const {
    return values.at(static_cast<std::size_t>(metric));
  }
};

struct ServingRun {
  std::string id;
  /// "runs.csv:12".
  std::string where;
  /// Rows of one series are not independent.
  std::string series;
  std::string model;
  /// Whether its settings are all known: grade A, or no grade.
  bool is_well_described = true;
  bool is_disaggregated = false;
  Metrics measured;
  Value scenario;
  /// Why the row makes no scenario, if so.
  std::string error;
};

bool is_serving_table(std::string_view text);

/// `given` is part of a scenario, which holds against the rows. Throws InputError for a fault of
/// the whole table.
std::vector<ServingRun> read_serving_runs(const std::string& path, const Value& given,
                                          std::vector<std::string>& warnings);

}  // namespace weft::analysis
