#pragma once

#include "simulation/result.hpp"
#include "simulation/scenario.hpp"

namespace weft::simulation {

class RunningCosts;

/// The JSON fields that are known before a run.
Value scenario_fields(const Scenario& scenario);
/// The same, for a caller that has counted the parts already.
Value scenario_fields(const Scenario& scenario, const RunningCosts& costs);
Value result_fields(const Scenario& scenario, const Result& result);

Value bottleneck_fields(const backends::Bottleneck& bottleneck);

}  // namespace weft::simulation
