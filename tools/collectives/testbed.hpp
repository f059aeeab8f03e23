#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "collectives/planner.hpp"
#include "workload/scenario.hpp"

namespace weft {

class PacketMeter;

/// A cluster with one group of ranks, on which to time collectives one at a time.
struct Testbed {
  Testbed(Scenario setting, std::vector<GpuId> gpus);
  Testbed(const Testbed&) = delete;
  Testbed& operator=(const Testbed&) = delete;
  ~Testbed();

  /// Runs a plan on the scenario's backend.
  [[nodiscard]] Time time(const Load& load) const;
  /// Says so if the packet backend would take long over these sizes.
  [[nodiscard]] std::optional<std::string> warn_if_long(Operation operation,
                                                        std::span<const Bytes> sizes);
  /// About the cluster, and about all that has been planned so far.
  [[nodiscard]] std::vector<std::string> warnings() const;
  /// About the settings and faults that nothing planned so far has reached.
  [[nodiscard]] std::vector<std::string> unreached() const;

  Scenario scenario;
  Fabric fabric;
  Planner planner;
  Communicator group;
  /// Of the packet backend.
  std::unique_ptr<PacketMeter> packets;
};

}  // namespace weft
