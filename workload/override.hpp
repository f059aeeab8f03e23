#pragma once

#include <string_view>

#include "core/value.hpp"

namespace weft {

/// Sets a dotted key in a scenario that has not been read yet, as `--set` does. Throws InputError.
void set_scenario_key(Value& document, std::string_view key, Value value);

}  // namespace weft
