#pragma once

#include "simulation/result.hpp"
#include "simulation/run_options.hpp"
#include "simulation/scenario.hpp"

namespace weft::simulation {

/// Makes a slow GPU or link the result's bottleneck, if it costs a notable share of the step. A
/// fault can do that from off the critical path, as when it keeps transfers running beside kernels
/// or sends them round by other links, so the step is also run without the faults.
void find_culprit(const Scenario& scenario, const RunOptions& options, Result& result);

}  // namespace weft::simulation
