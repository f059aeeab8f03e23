#pragma once

#include <vector>

#include "analysis/compare/stored_result.hpp"

namespace weft::analysis {

/// The result of `weft compare`. `details.settings` has each dotted key that differs, with its
/// value in each result as the labels name it. Throws InputError if services and steps are mixed.
Value compare_results(const std::vector<StoredResult>& results);

}  // namespace weft::analysis
