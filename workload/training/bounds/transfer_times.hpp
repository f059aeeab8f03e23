#pragma once

#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "collectives/planner.hpp"
#include "models/sharding/layout.hpp"
#include "models/steps/steps.hpp"

namespace weft::workload {

/// What the transfers of one pipeline take with the fabric to themselves, by the plans that a run
/// would use. Sharing a link only ever adds to that. Times are in seconds.
class TransferTimes {
 public:
  /// For the pipeline through rank `anchor`. `placement` is each rank's GPU. It refers to the
  /// planner and the placement, which must outlive it.
  TransferTimes(collectives::Planner& planner, const std::vector<topology::GpuId>& placement,
                const models::Layout& layout, int anchor);

  [[nodiscard]] topology::GpuId gpu_of_stage(int stage) const {
    return (*placement_)[ranks_[stage]];
  }
  /// The least on any stage.
  double collective(const models::step::Start& start);
  double message(int from_stage, int to_stage, Bytes size);

 private:
  /// The groups along an axis that hold a rank of the pipeline.
  std::vector<collectives::Communicator>& groups_along(models::Axis axis);

  collectives::Planner* planner_;
  const std::vector<topology::GpuId>* placement_;
  models::Layout layout_;
  std::vector<int> ranks_;  // by stage
  std::map<models::Axis, std::vector<collectives::Communicator>> groups_;
  std::map<std::tuple<models::Axis, collectives::Operation, Bytes,
                      std::shared_ptr<const collectives::PairSizes>>,
           double>
      collectives_;
  std::map<std::tuple<int, int, Bytes>, double> messages_;
};

}  // namespace weft::workload
