#pragma once

#include <vector>

#include "core/keys.hpp"
#include "workload/program/program.hpp"

namespace weft::workload {

/// Reads one group ("0-7", or a list of single ranks) or a list of disjoint groups.
std::vector<std::vector<int>> read_rank_groups(const Field& field, int ranks);
/// For a key that is passed to read_rank_groups.
Type<Field> rank_groups_type();
/// The inverse of read_rank_groups.
Value write_rank_groups(const std::vector<std::vector<int>>& groups);

/// The group of every rank, in order.
std::vector<int> all_ranks(int ranks);

/// Waiting for another pipeline stage is the bubble; other waiting counts with the transfers.
constexpr Part default_waiting_part(Part part) {
  return part == Part::pp ? Part::pipeline_bubble : part;
}

}  // namespace weft::workload
