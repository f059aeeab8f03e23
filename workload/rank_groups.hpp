#pragma once

#include <vector>

#include "core/field.hpp"

namespace weft {

/// Reads one group ("0-7", or a list of single ranks) or a list of disjoint groups.
std::vector<std::vector<int>> read_rank_groups(const Field& field, int ranks);
/// The inverse of read_rank_groups.
Value write_rank_groups(const std::vector<std::vector<int>>& groups);

/// The group of every rank, in order.
std::vector<int> all_ranks(int ranks);

}  // namespace weft
