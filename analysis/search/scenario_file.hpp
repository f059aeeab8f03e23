#pragma once

#include <string>

#include "analysis/search/search.hpp"

namespace weft::analysis {

/// The candidate's scenario as YAML, with its relative paths leading from a file at `path`.
std::string scenario_file(const SearchCandidate& candidate, const std::string& path);

}  // namespace weft::analysis
