#pragma once

#include "backends/replay/wiring.hpp"
#include "backends/result.hpp"
#include "workload/workload.hpp"

namespace weft {

/// Fills in what the programs say without being run: each stage's compute, the busiest rank, and
/// that rank's kernels.
void survey_stages(const Workload& workload, const Wiring& wiring, Result& result);

/// Adds throughput and whether the memory fits, once the step time and the peaks are known.
void assess_training(const Workload& workload, Result& result);

}  // namespace weft
