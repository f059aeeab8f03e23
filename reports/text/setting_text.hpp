#pragma once

#include <span>
#include <string>
#include <vector>

#include "reports/data.hpp"

namespace weft::reports {

/// The end of a dotted key, long enough to tell it from the others: "tp", "fabric.kind".
std::string short_key(const std::string& key, std::span<const std::string> all);
/// "queue_pairs", or "kind, radix and q".
std::string name_settings(std::span<const std::string> keys, std::span<const std::string> all,
                          const char* last_joint = " and ");
std::vector<std::string> keys_within(Data settings);
/// A resolved value, or "n/a" for a key that has no place in that scenario.
std::string setting_text(Data value);
/// "fat_tree / 64", for some keys of a map of settings.
std::string values_text(Data settings, std::span<const std::string> keys);
/// "model=llama3-70b global_batch=64", for the `work` of a finding.
std::string describe_work(Data work);

}  // namespace weft::reports
