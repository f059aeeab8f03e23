#include "workload/pipeline/schedule.hpp"

namespace weft::workload {

/// Every forward pass, then every backward pass (Huang et al., 2019).
std::vector<Pass> gpipe_order(const PipelineShape& shape, int /*stage*/) {
  std::vector<Pass> order(shape.micro_batches, {Pass::Kind::forward});
  order.insert(order.end(), shape.micro_batches, {Pass::Kind::backward});
  return order;
}

}  // namespace weft::workload
