#pragma once

#include "core/value.hpp"

namespace weft::analysis {

/// Whether two results of runs differ by less than their errors, leaving out those that they share.
/// Results without a range never do.
bool are_tied(const Value& first, const Value& second);

}  // namespace weft::analysis
