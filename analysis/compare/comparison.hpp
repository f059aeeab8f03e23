#pragma once

#include <string>
#include <vector>

#include "analysis/compare/stored_result.hpp"

namespace weft::analysis {

struct ResultComparison {
  std::vector<StoredResult> results;
  /// The dotted keys that differ.
  std::vector<std::string> settings;
  /// One for each result, and no two alike.
  std::vector<std::string> labels;
  std::vector<std::string> warnings;
};

ResultComparison compare_results(std::vector<StoredResult> results);

/// The fields of `weft compare --json`.
Value comparison_fields(const ResultComparison& comparison);
std::string describe_comparison(const ResultComparison& comparison);

}  // namespace weft::analysis
