#include "analysis/calibration/errors.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/core.h>

#include "core/text.hpp"

namespace weft::analysis {

ErrorStatistics statistics_of(std::span<const double> errors) {
  ErrorStatistics summary{.rows = static_cast<int>(errors.size())};
  for (const double error : errors) {
    summary.mean += std::abs(error) / summary.rows;
    summary.bias += error / summary.rows;
    summary.worst = std::max(summary.worst, std::abs(error));
  }
  std::vector<double> sorted;
  for (const double error : errors) sorted.push_back(std::abs(error));
  std::ranges::sort(sorted);
  const std::size_t count = sorted.size();
  if (count > 0) summary.median = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
  return summary;
}

Value error_fields(const ErrorStatistics& errors) {
  Value fields = Value::map();
  fields.set("rows", errors.rows);
  fields.set("mean_abs_error", errors.mean);
  fields.set("max_abs_error", errors.worst);
  fields.set("bias", errors.bias);
  return fields;
}

std::string describe_errors(const ErrorStatistics& errors) {
  return fmt::format("{:.2f}% mean, {:.2f}% worst, bias {:+.2f}% over {}", 100 * errors.mean,
                     100 * errors.worst, 100 * errors.bias, counted(errors.rows, "row"));
}

}  // namespace weft::analysis
