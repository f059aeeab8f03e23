#pragma once

#include <string>
#include <vector>

#include "simulation/result.hpp"
#include "simulation/run_options.hpp"
#include "simulation/scenario.hpp"

namespace weft::simulation {

/// Runs a scenario in a Session of its own. It has no global state, so runs can share a process.
/// Throws RunError on a deadlock, and InputError for a fault in the scenario that only shows now.
Result simulate(const Scenario& scenario, const RunOptions& options = {});

/// Plans every transfer without replaying any, and returns the warnings. Throws as simulate does.
std::vector<std::string> dry_run(const Scenario& scenario);

}  // namespace weft::simulation
