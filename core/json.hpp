#pragma once

#include <string>
#include <string_view>

#include "core/value.hpp"

namespace weft::inline core {

/// Indented JSON, ending in a newline. Bytes that are not UTF-8 become U+FFFD.
std::string to_json(const Value& document);

/// The inverse of to_json: unlike parse_yaml it keeps each scalar's type, but no locations. Throws
/// InputError.
Value from_json(std::string_view text);

}  // namespace weft::inline core
