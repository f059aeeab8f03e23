#pragma once

#include "backends/observe/measures.hpp"
#include "backends/replay/path_tallies.hpp"

namespace weft::backends {

struct TalliedStep {
  const Step& work;
  const topology::Fabric& fabric;
  const Folding& folding;
  const ReplayState& state;
  const Suspects& suspects;
};

/// Names what the critical path holds: sets `critical_path`, `bottleneck` and `suspects`.
void report_critical_path(const TalliedStep& step, const PathTally& path, Measures& result);

}  // namespace weft::backends
