#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/calibration/collectives/testbeds.hpp"
#include "analysis/calibration/fitter.hpp"

namespace weft::analysis {

/// Which parts of a profile a fit may change.
struct FitScope {
  /// The GPUs' own figures, and those of inference engines.
  bool gpus = true;
  bool network = true;
  /// If set, it decides which parameters are one: those that it gives one name, which is then their
  /// FittedValue's key. One that it does not name is held.
  std::function<std::optional<std::string>(const collectives::Parameter&)> name_of;
};

/// The parameters of one subsection of a profile, or of its top level.
struct ProfileSection {
  std::string_view name;
  std::vector<collectives::Parameter> parameters;
};

/// Those of the testbed's profile that are in scope, and on which the row can depend.
std::vector<ProfileSection> parameters_in_use(Testbed& testbed, const Measurement& row,
                                              const FitScope& scope = {});

/// Fits the profiles of the rows' testbeds, changing them as it goes. Every row must have a time.
/// Returns the parameters in scope, except those of transports and libraries that no row uses.
std::vector<FittedValue> fit_profile(Testbeds& testbeds, std::span<const Measurement> rows,
                                     const FitScope& scope, ProgressMeter& progress);

}  // namespace weft::analysis
