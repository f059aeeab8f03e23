#pragma once

#include <string>
#include <vector>

#include "analysis/compare/findings.hpp"
#include "analysis/study/study.hpp"

namespace weft::analysis {

/// The keys that a study's cases set, with a map taken apart into its entries.
std::vector<std::string> single_settings(const Study& study);

/// What each of those keys came to in a case, whether or not the case set it. `result` is null if
/// it has none.
std::vector<ResolvedSetting> resolve_settings(const Study& study, const Case& chosen,
                                              const std::vector<std::string>& keys,
                                              const Value* result);

}  // namespace weft::analysis
