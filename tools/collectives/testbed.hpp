#pragma once

#include <string>
#include <vector>

#include "collectives/planner.hpp"
#include "workload/scenario.hpp"

namespace weft {

/// A cluster with one group of ranks, on which to time collectives one at a time.
struct Testbed {
  Testbed(Scenario setting, std::vector<GpuId> gpus);
  Testbed(const Testbed&) = delete;
  Testbed& operator=(const Testbed&) = delete;
  ~Testbed() = default;

  /// Runs a plan on the scenario's backend.
  [[nodiscard]] Time time(const Load& load) const;
  /// About the cluster, and about all that has been planned so far.
  [[nodiscard]] std::vector<std::string> warnings() const;

  Scenario scenario;
  Fabric fabric;
  Planner planner;
  Communicator group;
};

}  // namespace weft
