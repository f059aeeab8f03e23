#pragma once

#include "core/value.hpp"

namespace weft::analysis {

/// Repeats of one real run differ by about so much.
inline constexpr double repeat_error = 0.01;

/// Whether two figures differ by no more than that.
bool are_close(double first, double second);

/// Whether two results of runs differ by less than their errors, leaving out those that they share.
/// Results without a range never do.
bool are_tied(const Value& first, const Value& second);

}  // namespace weft::analysis
