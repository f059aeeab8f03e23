#pragma once

#include <vector>

#include "workload/program/workload.hpp"
#include "workload/traces/recorded/recording.hpp"

namespace weft::workload::recorded {

/// Which trace each rank of the cluster runs, and in which groups.
struct Seating {
  std::vector<int> trace_of_rank;
  std::vector<GroupFamily> families;
  std::vector<int> family_of_group;  ///< -1 for a group that nothing uses.
};

/// A rank without a trace mirrors one that has, and meets in shifted copies of that one's groups.
/// Throws InputError if the groups contradict each other or cannot be copied.
Seating seat_ranks(const Recording& recording);

}  // namespace weft::workload::recorded
