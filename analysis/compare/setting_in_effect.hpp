#pragma once

#include <string>

#include "core/value.hpp"

namespace weft::analysis {

/// The value that a result ran with for a dotted key of its scenario, or null if the key did not
/// apply. A resolved scenario leaves out some defaults, such as `parallel.dp`, which would pin
/// what should follow from other keys when it is run again with changes. This supplies them.
Value setting_in_effect(const Value& result, const std::string& key);

}  // namespace weft::analysis
