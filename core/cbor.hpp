#pragma once

// Documents as messages between processes. Unlike JSON this keeps each scalar's text and each
// value's file and line, on which error messages and relative paths depend.

#include <iosfwd>
#include <optional>
#include <string>

#include "core/value.hpp"

namespace weft::inline core {

std::string to_cbor(const Value& document);

/// Reads one message that to_cbor made, and no further. Nothing if the stream ends before it does.
std::optional<Value> read_cbor(std::istream& stream);

}  // namespace weft::inline core
