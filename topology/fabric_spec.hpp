#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/units.hpp"

namespace weft::inline core {
class Field;
}  // namespace weft::inline core

namespace weft::topology {

struct Cluster;
struct FabricFamily;
class FabricShape;

enum class Routing : std::uint8_t { adaptive, dmodk, ecmp, valiant };
inline constexpr std::array<std::string_view, 4> routing_names{"adaptive", "dmodk", "ecmp",
                                                               "valiant"};

/// The switched network between the NICs.
struct FabricSpec {
  /// Its kind, and the parameters that are that kind's own (topology/family.hpp).
  const FabricFamily* family = nullptr;
  std::shared_ptr<const FabricShape> shape;

  Routing routing = Routing::adaptive;
  /// A connection is spread evenly over this many hashed routes.
  int queue_pairs = 1;
  /// Whether the switches can reduce.
  bool sharp = false;
  Time link_latency;
  /// Its place in the scenario, for messages.
  std::string where;
};

/// Reads `cluster.fabric` into a cluster whose nodes are known.
void read_fabric(const Field& section, Cluster& cluster);

}  // namespace weft::topology
