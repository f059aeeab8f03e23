#pragma once

#include "simulation/scenario.hpp"
#include "simulation/serving/result.hpp"
#include "workload/serving/job.hpp"

namespace weft::simulation {

/// Finds what would happen if the requests of an open loop went on coming, and notes it in the
/// result. A short run cannot tell overload from filling up, so this repeats them until it can.
void look_beyond_run(const Scenario& scenario, const workload::ServingJob& job,
                     const ProgressListener& on_progress, ServingResult& result);

}  // namespace weft::simulation
