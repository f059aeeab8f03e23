#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/units.hpp"

namespace weft::inline core {
class Field;
}  // namespace weft::inline core

namespace weft::topology {

struct Cluster;

/// A part that runs at a fraction of its speed, from some time on. At zero it is dead.
struct Fault {
  enum class Target : std::uint8_t { gpu, nic, link, network_switch };
  Target target = Target::gpu;
  /// Of a GPU or NIC.
  int index = 0;
  /// A switch's name, or those of a link's two ends. The Fabric looks them up.
  std::vector<std::string> names;
  double speed = 1;
  Time at;
  /// Its place in the scenario, for messages.
  std::string where;
};

/// Reads `cluster.faults` into `faults` and `jitter`.
void read_faults(const Field& list, Cluster& cluster);

}  // namespace weft::topology
