#pragma once

#include <string>

#include "core/value.hpp"

namespace weft::reports {

/// The summary of `weft topology`.
std::string describe_topology(const Value& document);

}  // namespace weft::reports
