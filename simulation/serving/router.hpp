#pragma once

#include <functional>
#include <vector>

#include "simulation/serving/replica.hpp"

namespace weft::simulation {

/// Chooses among the replicas of one pool, and among the schedulers of each. It passes over
/// replicas that are down, unless all are.
class RequestRouter {
 public:
  /// The replicas must outlive it.
  RequestRouter(workload::Router policy, std::vector<Replica*> replicas)
      : policy_(policy), replicas_(std::move(replicas)) {}

  [[nodiscard]] const std::vector<Replica*>& replicas() const { return replicas_; }
  /// It has no seat yet. A replica for which `is_reached` is false counts as down.
  Berth choose(const workload::Request& request,
               const std::function<bool(const Replica&)>& is_reached);

 private:
  workload::Router policy_;
  std::vector<Replica*> replicas_;
  std::size_t next_ = 0;
};

}  // namespace weft::simulation
