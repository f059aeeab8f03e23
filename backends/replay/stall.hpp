#pragma once

#include "backends/replay/replay.hpp"
#include "workload/workload.hpp"

namespace weft {

/// Explains why an unfolded replay stopped short. Throws InputError if ranks disagree about a
/// transfer, and otherwise a RunError that says which ranks wait for whom.
[[noreturn]] void report_stall(const Replay& replay, const Workload& workload, Time now);

}  // namespace weft
