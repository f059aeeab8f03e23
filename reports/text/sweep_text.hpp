#pragma once

#include <string>

#include "core/value.hpp"

namespace weft::reports {

/// The output folder, a table of case, status and reason, and a tally.
std::string describe_sweep(const Value& document);

}  // namespace weft::reports
