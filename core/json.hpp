#pragma once

#include <string>

#include "core/value.hpp"

namespace weft {

/// Indented JSON, ending in a newline. Bytes that are not UTF-8 become U+FFFD.
std::string to_json(const Value& document);

}  // namespace weft
