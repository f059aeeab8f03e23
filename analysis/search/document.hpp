#pragma once

#include <string>
#include <vector>

#include "analysis/search/search.hpp"

namespace weft::analysis {

/// The result of `weft search`, which is a failure if no layout fits. Its details are `dp`, for
/// each of `layouts`, and `own_layout`, which names the baseline.
Value search_document(const SearchOutcome& outcome,
                      const std::vector<std::string>& more_warnings = {});

/// One line that names the closest layout, for an outcome without candidates.
std::string describe_misfit(const SearchOutcome& outcome);

}  // namespace weft::analysis
