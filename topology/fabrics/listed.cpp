#include <algorithm>
#include <limits>

#include "topology/fabrics/network.hpp"

namespace weft::topology {
namespace {

/// A switch's tier is its distance from the nearest that holds a NIC.
std::vector<int> find_tiers(const FabricSpec& spec) {
  constexpr int highest = std::numeric_limits<std::uint8_t>::max();
  std::vector<int> tiers(spec.switches.size(), highest);
  for (bool changed = true; changed;) {
    changed = false;
    for (const CableSpec& cable : spec.cables) {
      for (const auto& [near, far] :
           {std::pair(cable.from, cable.to), std::pair(cable.to, cable.from)}) {
        const int tier = near.nic ? 0 : tiers[near.index] + 1;
        if (far.nic || tier >= tiers[far.index]) continue;
        tiers[far.index] = tier;
        changed = true;
      }
    }
  }
  std::ranges::replace(tiers, highest, 0);
  return tiers;
}

}  // namespace

void build_listed(NetworkSite& site) {
  const FabricSpec& spec = site.cluster.fabric;
  const auto first = static_cast<VertexId>(site.graph.vertices.size());
  // Numbered across tiers, since the number finds the name.
  for (int index = 0; const int tier : find_tiers(spec)) {
    site.graph.add({.kind = VertexKind::network_switch,
                    .tier = static_cast<std::uint8_t>(tier),
                    .index = index++});
  }
  const auto vertex = [&](CableSpec::End end) {
    return end.nic ? site.nics[end.index].vertex : first + end.index;
  };
  for (const CableSpec& cable : spec.cables) {
    site.graph.connect({.from = vertex(cable.from),
                        .to = vertex(cable.to),
                        .capacity = cable.bandwidth * cable.cables,
                        .latency = cable.latency,
                        .cables = cable.cables});
  }
}

}  // namespace weft::topology
