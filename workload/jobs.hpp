#pragma once

#include "workload/scenario.hpp"

namespace weft {

/// Reads `workload`, or else `jobs`, places the ranks, and fills in the rest of the scenario.
void read_jobs(const Field& root, Scenario& scenario);

}  // namespace weft
