#pragma once

#include "core/value.hpp"

namespace weft::api {

/// A study names a scenario's keys with dots. Given the scenario's schema, this adds to its
/// definitions `dotted_values`, in which each key has a value, and `dotted_lists`, in which it has
/// a list of them.
void define_dotted_keys(const Value& scenario, Value& definitions);

}  // namespace weft::api
