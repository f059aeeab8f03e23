#pragma once

#include "core/progress.hpp"
#include "simulation/scenario.hpp"

namespace weft::simulation {

/// Runs a scenario again with each of its resources twice as fast, and lists them by what they
/// would take off `time`. That is its step's, or the mean latency of its requests.
Value rank_doublings(const Scenario& scenario, Time time, const ProgressListener& on_progress);

}  // namespace weft::simulation
