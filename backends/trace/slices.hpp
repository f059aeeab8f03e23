#pragma once

#include <functional>

#include "backends/replay/code.hpp"
#include "core/timeline/timeline.hpp"

namespace weft {

/// The slice for a kernel, delay or transfer.
Slice slice_for(const Program& program, const Op& op);

/// Takes apart a delay, or kernels that ran as one event, spreading the time that they took in
/// proportion to their durations. Allocations come with equal times.
void for_each_merged(const Code& code, const Instruction& work, Time began, Time ended,
                     const std::function<void(const Op&, Time from, Time to)>& visit);

}  // namespace weft
