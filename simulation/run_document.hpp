#pragma once

// The result documents of `weft run`: its JSON fields, and the details that its summary needs.

#include <string>
#include <vector>

#include "simulation/result.hpp"
#include "simulation/scenario.hpp"

namespace weft::simulation {

/// What a summary says of any scenario.
void add_scenario_details(const Scenario& scenario, Value& details);

Value run_document(const Scenario& scenario, const Result& result);
Value dry_run_document(const Scenario& scenario, const std::vector<std::string>& warnings);

}  // namespace weft::simulation
