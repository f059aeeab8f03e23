#pragma once

#include "backends/replay/replay.hpp"
#include "workload/program/workload.hpp"

namespace weft::backends {

/// Explains why an unfolded replay stopped short. Throws InputError if ranks disagree about a
/// transfer, and otherwise a RunError that says which ranks wait for whom.
[[noreturn]] void report_stall(const Replay& replay, const workload::Workload& workload, Time now);

}  // namespace weft::backends
