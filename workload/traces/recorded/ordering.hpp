#pragma once

#include <vector>

#include "workload/traces/recorded/matching.hpp"
#include "workload/traces/recorded/recording.hpp"

namespace weft::workload::recorded {

/// Chooses the order in which each trace issues its tasks, where the traces are bare graphs.
///
/// A stream runs in order, so a task that comes too early would block others that are ready, and
/// could deadlock its ranks. This goes through all ranks together and takes tasks as they become
/// ready, guessing that transfers move at `rate`. Throws InputError if ranks wait in a circle.
std::vector<std::vector<int>> order_by_readiness(const Recording& recording, const Matches& matches,
                                                 Rate rate);

}  // namespace weft::workload::recorded
