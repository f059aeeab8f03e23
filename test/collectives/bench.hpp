#pragma once

#include <numeric>
#include <string>

#include "collectives/planner.hpp"
#include "core/field.hpp"
#include "test/support/testing.hpp"

namespace weft::test {

/// A cluster with a communicator over all its GPUs.
struct Bench {
  explicit Bench(const std::string& cluster, const std::string& collectives = "{}")
      : document(yaml("cluster: " + cluster + "\ncollectives: " + collectives)),
        fabric(topology::read_cluster(Field(document)["cluster"])),
        settings(collectives::read_collective_settings(Field(document)["collectives"],
                                                       fabric.cluster())),
        planner(fabric, settings),
        world(planner.open("world", all_gpus())) {}

  [[nodiscard]] std::vector<topology::GpuId> all_gpus() const {
    std::vector<topology::GpuId> gpus(fabric.cluster().gpus);
    std::iota(gpus.begin(), gpus.end(), 0);
    return gpus;
  }

  Value document;
  topology::Fabric fabric;
  collectives::CollectiveSettings settings;
  collectives::Planner planner;
  collectives::Communicator world;
};

}  // namespace weft::test
