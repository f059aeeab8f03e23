#include "workload/pipeline/schedule.hpp"

namespace weft::workload {

/// ZB-H1 (Qi et al., 2024): 1F1B in which stage r puts off each weight gradient by r micro-batches,
/// so that input gradients travel sooner and the weight gradients fill the final bubble.
std::vector<Pass> zero_bubble_order(const PipelineShape& shape, int stage) {
  std::vector<Pass> order;
  int owed = 0;
  for (const Pass& pass : one_f_one_b_order(shape, stage)) {
    order.push_back(pass);
    if (pass.kind == Pass::Kind::backward && ++owed > stage) {
      order.push_back({Pass::Kind::weight_gradient});
      --owed;
    }
  }
  order.insert(order.end(), owed, {Pass::Kind::weight_gradient});
  return order;
}

}  // namespace weft::workload
