#pragma once

#include "simulation/run_options.hpp"
#include "simulation/scenario.hpp"
#include "simulation/serving/result.hpp"
#include "workload/serving/job.hpp"

namespace weft::simulation {

/// Runs a service until its last request is answered. The job is the scenario's, or one that
/// differs from that only in its figures or requests. Of the options it heeds those of the trace
/// and progress. Throws RunError if faults let no request finish, and InputError if none can fit.
ServingResult serve(const Scenario& scenario, const workload::ServingJob& job,
                    const RunOptions& options = {});

/// The scenario's own job. This also looks beyond the run for overload.
ServingResult serve(const Scenario& scenario, const RunOptions& options = {});

/// Serves nothing, and returns the warnings. Throws as serve does.
std::vector<std::string> check_service(const Scenario& scenario);

}  // namespace weft::simulation
