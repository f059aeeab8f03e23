#pragma once

#include <string>

#include "analysis/simai/estimate.hpp"

namespace weft::analysis::simai {

/// The content of SimAI's EndToEnd.csv, with 0 in the cells where SimAI has NaN.
std::string end_to_end_csv(const std::string& run_name, const Estimate& estimate);

}  // namespace weft::analysis::simai
