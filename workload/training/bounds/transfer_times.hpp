#pragma once

#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "collectives/planner.hpp"
#include "workload/training/layers/steps.hpp"
#include "workload/training/layout/layout.hpp"

namespace weft {

/// What the transfers of one pipeline take with the fabric to themselves, by the plans that a run
/// would use. Sharing a link only ever adds to that. Times are in seconds.
class TransferTimes {
 public:
  /// For the pipeline through rank `anchor`. `placement` is each rank's GPU. It refers to the
  /// planner and the placement, which must outlive it.
  TransferTimes(Planner& planner, const std::vector<GpuId>& placement, const Layout& layout,
                int anchor);

  [[nodiscard]] GpuId gpu_of_stage(int stage) const { return (*placement_)[ranks_[stage]]; }
  /// The least on any stage.
  double collective(const step::Start& start);
  double message(int from_stage, int to_stage, Bytes size);

 private:
  /// The groups along an axis that hold a rank of the pipeline.
  std::vector<Communicator>& groups_along(Axis axis);

  Planner* planner_;
  const std::vector<GpuId>* placement_;
  Layout layout_;
  std::vector<int> ranks_;  // by stage
  std::map<Axis, std::vector<Communicator>> groups_;
  std::map<std::tuple<Axis, Operation, Bytes, std::shared_ptr<const PairSizes>>, double>
      collectives_;
  std::map<std::tuple<int, int, Bytes>, double> messages_;
};

}  // namespace weft
