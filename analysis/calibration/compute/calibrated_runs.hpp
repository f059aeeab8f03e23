#pragma once

#include <span>

#include "analysis/calibration/compute/scored_run.hpp"
#include "analysis/calibration/fitter.hpp"

namespace weft::analysis {

/// `compute.calibrated` for a profile that was fitted to these runs: what they were, and how far
/// they missed when held out.
Value calibrated_section(std::span<const TrainingRun> runs, const FitOutcome& outcome,
                         const Replayer& replayer);

}  // namespace weft::analysis
