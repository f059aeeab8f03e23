#pragma once

#include <vector>

#include "analysis/compare/stored_result.hpp"

namespace weft::analysis {

/// The result of `weft compare`. `details.settings` has each dotted key that differs, with its
/// value in each result as the labels name it.
Value compare_results(const std::vector<StoredResult>& results);

}  // namespace weft::analysis
