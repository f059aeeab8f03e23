#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/field.hpp"

namespace weft::topology {

/// Whether `text` is in one of the formats that other programs describe a node or a fabric in.
bool is_foreign_topology(std::string_view text);

/// Translates such a file into the keys of `cluster`, leaving alone those that are set. Returns
/// what a result must say about it: what the preset supplies, and what was assumed or left out.
std::vector<std::string> import_topology(std::string_view text, const std::string& path,
                                         const Field& cluster);

}  // namespace weft::topology
