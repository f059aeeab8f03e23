#pragma once

#include <cmath>

#include "core/key_types.hpp"
#include "topology/fabric_spec.hpp"

namespace weft::topology {

Type<const FabricFamily*> family_type();

/// In one tier of a network.
inline constexpr int most_cables = 1 << 24;

/// Below 1, a switch has more capacity above it than below.
inline constexpr double least_oversubscription = 1.0 / 64;

/// The uplinks that go with so many ports down, at an oversubscription of `ratio`.
inline int uplinks_for(int ports, double ratio) {
  return static_cast<int>(std::ceil(ports / ratio * (1 - 1e-12)));  // 0.7 is not exact
}

/// The keys of `cluster.fabric` that every family has. A family's table extends this.
struct FabricKeys : KeysOf<FabricSpec> {
  Key<const FabricFamily*> kind =
      add("kind", family_type(), "The shape of the network. It decides the other keys");
  Key<Routing> routing =
      add("routing", type::choice<Routing>(routing_names),
          "How connections choose paths; by default adaptive, or ecmp under roce");
  Key<Hashing> hashing =
      add("hashing", type::choice<Hashing>(hashing_names).or_else("independent"),
          "Under ecmp, whether switches hash independently or all in the same way");
  Key<int> queue_pairs =
      add("queue_pairs", type::integer(1, 128).or_else(1),
          "Under ecmp, the paths over which a connection is split", &FabricSpec::queue_pairs);
  Key<bool> sharp =
      add("sharp", type::flag().or_else(false),
          "Whether the switches of a Clos network or a graph can sum data, as with SHARP",
          &FabricSpec::sharp);
  Key<Time> link_latency = add("link_latency", type::time().from(Basis::assumed),
                               "Of a cable and the switch behind it", &FabricSpec::link_latency);
  Key<Time> reroute_time = add("reroute_time", type::time().or_else("0"),
                               "How long traffic waits on a link, switch or NIC that has died");
};

}  // namespace weft::topology
