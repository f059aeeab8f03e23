#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/value.hpp"

namespace weft {

std::string_view weft_version();

/// The entries of `fields`, with those that every JSON document has.
Value result_document(const Value& fields, const std::vector<std::string>& warnings);

}  // namespace weft
