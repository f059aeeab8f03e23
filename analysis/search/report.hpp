#pragma once

#include <string>

#include "analysis/search/search.hpp"

namespace weft::analysis {

/// The fields of `weft search --json`.
Value search_fields(const SearchOutcome& outcome);
std::string describe_search(const SearchOutcome& outcome);

/// "tp 8, pp 16, vp 8, dp 128 with zero1, micro-batch 1, recompute none".
std::string describe_layout(const SearchCandidate& candidate);
/// One line that names the closest layout, for an outcome without candidates.
std::string describe_misfit(const SearchOutcome& outcome);

}  // namespace weft::analysis
