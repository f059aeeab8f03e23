#pragma once

#include <functional>

#include "workload/chakra/groups.hpp"
#include "workload/chakra/node.hpp"

namespace weft::chakra {

/// The time of a kernel that has FLOPs and bytes but no duration.
using KernelPricer = std::function<Time(double flops, Bytes traffic)>;

/// Adds one rank's nodes to the recording as tasks, each on a stream.
void translate(const TraceFile& file, int rank, const GroupSettings& groups,
               const KernelPricer& price, recorded::Recording& recording);

}  // namespace weft::chakra
