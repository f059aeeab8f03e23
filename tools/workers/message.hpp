#pragma once

// Documents between a study and its workers, which are the same program. Unlike JSON this keeps
// each value's file and line, on which error messages and relative paths depend.

#include <optional>
#include <string>

#include "core/value.hpp"

namespace weft::tools {

std::string encode_message(const Value& document);

/// Takes the first message off the front of `received`, if all of it has come.
std::optional<Value> take_message(std::string& received);

}  // namespace weft::tools
