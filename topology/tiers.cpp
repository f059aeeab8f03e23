#include "topology/tiers.hpp"

#include <array>

#include "topology/family.hpp"

namespace weft::topology {

int tier_of(const Fabric& fabric, LinkId id) {
  const Link& link = fabric.link(id);
  if (link.kind != LinkKind::network)
    return link.kind == LinkKind::nvlink ? nvlink_tier : pcie_tier;
  const Vertex& from = fabric.graph().vertices[link.from];
  const Vertex& to = fabric.graph().vertices[link.to];
  if (from.kind == VertexKind::nic || to.kind == VertexKind::nic) return nic_tier;
  if (fabric.graph().touches_border(link))
    return first_switch_tier + fabric.levels_in_site() + (from.role == to.role ? 1 : 0);
  return first_switch_tier + fabric.cluster().fabric.shape->level_of(from, to);
}

std::string tier_name(const Fabric& fabric, int tier) {
  if (tier < first_switch_tier) return std::array{"nvlink", "pcie", "nic"}.at(tier);
  if (const int above = tier - first_switch_tier - fabric.levels_in_site();
      fabric.cluster().sites.count > 1 && above >= 0)
    return above == 0 ? "border" : "sites";
  return fabric.cluster().fabric.shape->level_name(tier - first_switch_tier);
}

}  // namespace weft::topology
