#pragma once

#include <span>

#include "analysis/calibration/errors.hpp"
#include "analysis/serving/runs.hpp"

namespace weft::analysis {

struct NamedErrors {
  std::string_view key;
  std::string_view title;
  ErrorStatistics errors;
};

/// Of each kind of measurement that some run has. A run that was not predicted has no metrics.
std::vector<NamedErrors> serving_errors(std::span<const ServingRun> runs,
                                        std::span<const Metrics> predicted);

}  // namespace weft::analysis
