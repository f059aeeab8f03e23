#include "topology/tiers.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace weft::topology {

int tier_of(const Fabric& fabric, LinkId id) {
  const Link& link = fabric.link(id);
  if (link.kind != LinkKind::network) return link.kind == LinkKind::nvlink ? 0 : 1;
  const Vertex& from = fabric.graph().vertices[link.from];
  const Vertex& to = fabric.graph().vertices[link.to];
  if (from.kind == VertexKind::nic || to.kind == VertexKind::nic) return nic_tier;
  const FabricSpec& spec = fabric.cluster().fabric;
  if (spec.kind == FabricKind::dragonfly) {
    const bool local = from.index / spec.routers_per_group == to.index / spec.routers_per_group;
    return first_switch_tier + (local ? 0 : 1);
  }
  return first_switch_tier + std::min(from.tier, to.tier);
}

std::string tier_name(const Fabric& fabric, int tier) {
  if (tier < first_switch_tier) return std::array{"nvlink", "pcie", "nic"}.at(tier);
  const int level = tier - first_switch_tier;
  const FabricSpec& spec = fabric.cluster().fabric;
  if (spec.kind == FabricKind::dragonfly) return level == 0 ? "local" : "global";
  if (spec.kind == FabricKind::torus) return "torus";
  if (spec.is_clos() && level < 2) return level == 0 ? "leaf-spine" : "spine-core";
  return fmt::format("tier{}-up", level + 1);
}

}  // namespace weft::topology
