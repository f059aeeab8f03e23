#pragma once

#include "backends/observe/measures.hpp"
#include "backends/replay/wiring.hpp"
#include "workload/program/workload.hpp"

namespace weft::backends {

/// Fills in what the programs say without being run: each stage's compute, the busiest rank, and
/// that rank's kernels.
void survey_stages(const workload::Workload& workload, const Wiring& wiring, Measures& result);

/// Adds throughput and whether the memory fits, once the step time and the peaks are known.
void assess_training(const workload::Workload& workload, Measures& result);

}  // namespace weft::backends
