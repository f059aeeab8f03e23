#include <algorithm>

#include "workload/pipeline/schedule.hpp"

namespace weft::workload {

/// Enough forward passes to fill the later stages, then one forward and one backward in turn
/// (Narayanan et al., 2021).
std::vector<Pass> one_f_one_b_order(const PipelineShape& shape, int stage) {
  const int ahead = shape.stages - stage - 1 + (shape.pair_passes ? 1 : 0);
  const int warm_up = std::min(ahead, shape.micro_batches);
  std::vector<Pass> order(warm_up, {Pass::Kind::forward});
  for (int i = warm_up; i < shape.micro_batches; ++i) {
    order.push_back({.kind = Pass::Kind::forward, .paired = shape.pair_passes});
    order.push_back({.kind = Pass::Kind::backward});
  }
  order.insert(order.end(), warm_up, {Pass::Kind::backward});
  return order;
}

}  // namespace weft::workload
