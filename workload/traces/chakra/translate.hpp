#pragma once

#include <functional>

#include "workload/traces/chakra/groups.hpp"
#include "workload/traces/chakra/node.hpp"

namespace weft::workload::chakra {

/// The time of a kernel that has FLOPs and bytes but no duration.
using KernelPricer = std::function<Time(double flops, Bytes traffic)>;

/// Adds one rank's nodes to the recording as tasks, each on a stream.
void translate(const TraceFile& file, int rank, const GroupSettings& groups,
               const KernelPricer& price, recorded::Recording& recording);

}  // namespace weft::workload::chakra
