#pragma once

#include <string_view>

#include "collectives/custom/added.hpp"
#include "workload/scenario.hpp"

namespace weft {

/// Sets a dotted key in a scenario that has not been read yet, as `--set` does. Throws InputError.
void set_scenario_key(Value& document, std::string_view key, Value value);

/// Reads a scenario whose rules may name further algorithms.
Scenario read_scenario(Value document, AddedAlgorithms added);

}  // namespace weft
