#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/units.hpp"

namespace weft::inline core {
class Field;
}  // namespace weft::inline core

namespace weft::topology {

struct Cluster;

enum class FabricKind : std::uint8_t {
  rail_optimized,
  fat_tree,
  rail_only,
  dragonfly,
  torus,
  graph
};
inline constexpr std::array<std::string_view, 6> fabric_kind_names{
    "rail_optimized", "fat_tree", "rail_only", "dragonfly", "torus", "graph"};

enum class Routing : std::uint8_t { adaptive, dmodk, ecmp, valiant };
inline constexpr std::array<std::string_view, 4> routing_names{"adaptive", "dmodk", "ecmp",
                                                               "valiant"};

/// Parallel cables in a fabric written as a graph.
struct CableSpec {
  struct End {
    bool nic = false;
    int index = 0;  ///< Among all NICs, or in FabricSpec::switches.
  };
  End from;
  End to;
  Rate bandwidth;  ///< Of one.
  Time latency;
  int cables = 1;
};

/// The switched network between the NICs.
struct FabricSpec {
  FabricKind kind = FabricKind::rail_optimized;
  Routing routing = Routing::adaptive;
  /// A connection is spread evenly over this many hashed routes.
  int queue_pairs = 1;
  /// Whether the switches can reduce.
  bool sharp = false;
  Time link_latency;

  /// NIC ports on one leaf, or on one router of a dragonfly.
  int ports_per_leaf = 32;
  /// Capacity below a tier over capacity above it, from the leaves up; 1 where the list ends.
  std::vector<double> oversubscription;

  // Clos networks.
  int radix = 64;
  int tiers = 0;  ///< Zero for as many as are needed.
  int leaves_per_pod = 32;
  /// Separate copies of the network, each taking an equal share of every NIC.
  int planes = 1;

  int routers_per_group = 1;

  // Tori, with one node on each router.
  std::vector<int> dimensions;
  Rate link_bandwidth;

  // Graphs.
  std::vector<std::string> switches;
  std::vector<CableSpec> cables;

  /// Its place in the scenario, for messages.
  std::string where;

  [[nodiscard]] bool is_clos() const { return kind <= FabricKind::rail_only; }
  [[nodiscard]] double oversubscription_at(std::size_t tier) const {
    return tier < oversubscription.size() ? oversubscription[tier] : 1;
  }
};

/// Reads `cluster.fabric` for a cluster whose nodes are known.
FabricSpec read_fabric(const Field& section, const Cluster& cluster);

}  // namespace weft::topology
