#pragma once

#include <span>
#include <string>

#include "analysis/calibration/profile_fit.hpp"
#include "analysis/calibration/score.hpp"

namespace weft::analysis {

struct Calibration {
  /// The text of a cluster file.
  std::string file;
  TableReport report;
};

/// Fits a profile to these tables or logs of collectives, starting from `document`, which is as for
/// Testbeds. If it names no preset and the rows are from several, only the transports that they
/// share are fitted. Throws InputError.
Calibration calibrate_collectives(std::span<const std::string> paths, const Value& document,
                                  FitScope scope);

}  // namespace weft::analysis
