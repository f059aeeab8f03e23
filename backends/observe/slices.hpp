#pragma once

#include <functional>

#include "backends/replay/code.hpp"
#include "core/timeline/timeline.hpp"

namespace weft::backends {

/// The slice for a kernel, delay or transfer.
Slice slice_for(const workload::Program& program, const workload::Op& op);

/// Takes apart a delay, or kernels that ran as one event, spreading the time that they took in
/// proportion to their durations. Allocations come with equal times.
void for_each_merged(const Code& code, const Instruction& work, Time began, Time ended,
                     const std::function<void(const workload::Op&, Time from, Time to)>& visit);

}  // namespace weft::backends
