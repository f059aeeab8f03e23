#pragma once

#include <cstdint>
#include <string>

#include "core/field.hpp"

namespace weft::models {

/// Requires that `factor` x the field's `value` divides `whole`, which `what` describes. The
/// refusal names the nearest values that do.
void require_divides(const Field& field, std::int64_t value, std::int64_t whole,
                     const std::string& what, std::int64_t factor = 1);

}  // namespace weft::models
