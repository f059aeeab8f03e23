#pragma once

#include "simulation/result.hpp"
#include "simulation/scenario.hpp"

namespace weft::simulation {

/// The JSON fields that are known before a run.
Value scenario_fields(const Scenario& scenario);
Value result_fields(const Scenario& scenario, const Result& result);

}  // namespace weft::simulation
