#pragma once

#include "core/progress.hpp"
#include "simulation/scenario.hpp"
#include "simulation/serving/result.hpp"

namespace weft::simulation {

/// If a service has faults, serves its requests without them, and names the one that costs most.
void find_culprit(const Scenario& scenario, const ProgressListener& on_progress,
                  ServingResult& result);

}  // namespace weft::simulation
