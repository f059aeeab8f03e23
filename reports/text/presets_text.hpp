#pragma once

#include <string>

#include "core/value.hpp"

namespace weft::reports {

/// A table for each list of presets; or a preset or a schema, as its file would hold it.
std::string describe_presets(const Value& document);

}  // namespace weft::reports
