#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/compare/stored_result.hpp"

namespace weft::analysis {

/// The dotted keys on which the results' scenarios disagree, less those that follow from others:
/// a preset is listed, and the figures that it fills in are not. Names and choices come before
/// fitted figures and dimensions.
std::vector<std::string> differing_settings(std::span<const StoredResult> results);

/// Null if the scenario lacks the key.
Value setting_of(const Value& scenario, const std::string& dotted_key);

/// On one line, as in YAML.
std::string show_setting(const Value& value);

}  // namespace weft::analysis
