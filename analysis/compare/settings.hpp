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

/// Whether its scenario lacks defaults that are written into every one today.
bool is_from_earlier_build(const StoredResult& result);

/// Removes from `keys`, and returns, those that may differ only because the defaults have changed
/// between an earlier build's results and the others.
std::vector<std::string> take_changed_defaults(std::vector<std::string>& keys,
                                               std::span<const StoredResult> results);

/// Null if the scenario lacks the key.
Value setting_of(const Value& scenario, const std::string& dotted_key);

/// On one line, as in YAML.
std::string show_setting(const Value& value);
/// The same without control characters, and cut between characters if it is long.
std::string brief_setting(const Value& value);
/// Equal for all spellings of one value, such as 400Gb/s and 50GB/s, or a map in another order.
std::string identity_of_setting(const Value& value);

}  // namespace weft::analysis
