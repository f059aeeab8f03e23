#include "topology/tiers.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/field.hpp"

namespace weft {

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

std::vector<std::string> changed_settings(const Cluster& cluster, bool nics_too) {
  Value document = cluster_presets().find(cluster.preset)->parse();
  const Field section = Field(document)["cluster"];
  section.value().set("preset", cluster.preset);
  section.value().set("gpus", 1);
  const Cluster preset = read_cluster(section);

  std::vector<std::string> keys;
  const auto note = [&keys](bool changed, const char* key) {
    if (changed) keys.push_back(std::string("cluster.") + key);
  };
  const FabricSpec& fabric = cluster.fabric;
  note(std::ranges::any_of(fabric.oversubscription, [](double ratio) { return ratio > 1; }),
       "fabric.oversubscription");
  note(fabric.routing != default_routing(cluster), "fabric.routing");
  note(fabric.queue_pairs > 1 && fabric.routing == Routing::ecmp, "fabric.queue_pairs");
  if (!nics_too) return keys;
  note(fabric.kind != preset.fabric.kind, "fabric.kind");
  note(fabric.planes > 1, "fabric.planes");
  note(fabric.sharp, "fabric.sharp");
  note(fabric.link_latency != preset.fabric.link_latency, "fabric.link_latency");
  note(cluster.nic_bandwidth != preset.nic_bandwidth, "nic_bandwidth");
  note(cluster.transport != preset.transport, "transport");
  return keys;
}

}  // namespace weft
