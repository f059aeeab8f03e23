#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/calibration/testbeds.hpp"

namespace weft::analysis {

/// Which parts of a profile a fit may change.
struct FitScope {
  /// The GPUs' own figures, and those of inference engines.
  bool gpus = true;
  bool network = true;
};

struct FittedValue {
  /// A transport or a library; empty for the profile's top level.
  std::string section;
  std::string key;
  std::string meaning;
  /// As in a file.
  std::string start;
  std::string value;
  /// If not, the value is the start.
  bool determined = false;
};

/// Fits the profiles of the rows' testbeds, changing them as it goes. Every row must have a time.
/// Returns the parameters in scope, except those of transports and libraries that no row uses.
std::vector<FittedValue> fit_profile(Testbeds& testbeds, std::span<const Measurement> rows,
                                     const FitScope& scope);

}  // namespace weft::analysis
