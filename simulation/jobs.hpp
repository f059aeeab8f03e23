#pragma once

#include "simulation/scenario.hpp"

namespace weft::simulation {

/// Reads `workload`, or else `jobs`, places the ranks, and fills in the rest of the scenario.
void read_jobs(const Field& root, Scenario& scenario);

}  // namespace weft::simulation
