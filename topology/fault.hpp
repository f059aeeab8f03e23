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

/// A part that runs at a fraction of its speed for some time. At zero it is dead.
struct Fault {
  enum class Target : std::uint8_t { gpu, nic, link, network_switch, node };
  Target target = Target::gpu;
  /// Of a GPU, NIC or node.
  int index = 0;
  /// A switch's name, or those of a link's two ends. The Fabric looks them up.
  std::vector<std::string> names;
  double speed = 1;
  /// It holds from `at` until just before `until`, and again after `every` unless that is zero.
  Time at;
  Time until = Time::never();
  Time every;
  /// Its place in the scenario, for messages.
  std::string where;
};

/// Reads `cluster.faults` into `faults` and `jitter`.
void read_faults(const Field& list, Cluster& cluster);

}  // namespace weft::topology
