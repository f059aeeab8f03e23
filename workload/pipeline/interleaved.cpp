#include <algorithm>

#include "workload/pipeline/schedule.hpp"

namespace weft::workload {

/// 1F1B over several chunks on each stage. Micro-batches advance in groups of one for each stage:
/// a group passes through one chunk and then the next (Narayanan et al., 2021).
std::vector<Pass> interleaved_order(const PipelineShape& shape, int stage) {
  const int passes = shape.micro_batches * shape.chunks;
  const int ahead = 2 * (shape.stages - stage - 1) + (shape.chunks - 1) * shape.stages +
                    (shape.pair_passes ? 1 : 0);
  const int warm_up = std::min(ahead, passes);
  const auto chunk_of = [&](int pass) { return pass / shape.stages % shape.chunks; };

  std::vector<Pass> order;
  for (int i = 0; i < passes + warm_up; ++i) {
    const bool warm = i >= warm_up;
    if (i < passes) order.push_back({Pass::Kind::forward, chunk_of(i), warm && shape.pair_passes});
    if (warm) order.push_back({Pass::Kind::backward, shape.chunks - 1 - chunk_of(i - warm_up)});
  }
  return order;
}

}  // namespace weft::workload
