#pragma once

#include <string>
#include <string_view>

#include "core/value.hpp"

namespace weft::simulation {

/// Sets a dotted key in a scenario that has not been read yet, as `--set` does. Throws InputError.
void set_scenario_key(Value& document, std::string_view key, Value value);

/// Applies one `--set KEY=VALUE`.
void apply_override(Value& document, const std::string& assignment);

}  // namespace weft::simulation
