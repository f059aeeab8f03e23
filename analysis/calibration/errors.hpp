#pragma once

#include <span>
#include <string>

#include "core/value.hpp"

namespace weft::analysis {

/// Of relative errors: each is a prediction over its measurement, less one.
struct ErrorStatistics {
  int rows = 0;
  double mean = 0;    ///< Of the absolute errors.
  double worst = 0;   ///< Likewise.
  double bias = 0;    ///< The mean of the signed errors.
  double median = 0;  ///< Of the absolute errors.
};

ErrorStatistics statistics_of(std::span<const double> errors);

/// As documents hold them.
Value error_fields(const ErrorStatistics& errors);
/// For messages: "2.10% mean, 6.30% worst, bias -0.40% over 43 rows".
std::string describe_errors(const ErrorStatistics& errors);

}  // namespace weft::analysis
