#pragma once

#include <span>
#include <vector>

#include "analysis/calibration/collectives/testbeds.hpp"
#include "analysis/calibration/fitter.hpp"

namespace weft::analysis {

/// Which parts of a profile a fit may change.
struct FitScope {
  /// The GPUs' own figures, and those of inference engines.
  bool gpus = true;
  bool network = true;
};

/// Fits the profiles of the rows' testbeds, changing them as it goes. Every row must have a time.
/// Returns the parameters in scope, except those of transports and libraries that no row uses.
std::vector<FittedValue> fit_profile(Testbeds& testbeds, std::span<const Measurement> rows,
                                     const FitScope& scope, ProgressMeter& progress);

}  // namespace weft::analysis
