#include "topology/unreached.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/field.hpp"
#include "core/text.hpp"
#include "topology/cluster_keys.hpp"
#include "topology/family.hpp"
#include "topology/tiers.hpp"

namespace weft::topology {
namespace {

/// The keys of `cluster.fabric.oversubscription` that thin the uplinks of this tier of switches,
/// counted from 0, or of a higher one.
std::vector<std::string> oversubscribed_from(const FabricSpec& fabric, std::size_t tier) {
  const std::span<const double> ratios = fabric.shape->oversubscription();
  std::vector<std::string> keys;
  for (; tier < ratios.size(); ++tier) {
    if (ratios[tier] == 1) continue;
    keys.push_back("cluster.fabric.oversubscription" +
                   (ratios.size() > 1 ? fmt::format(".{}", tier) : ""));
  }
  return keys;
}

/// The keys by which a cluster departs from its preset between the switches, and optionally
/// anywhere beyond the nodes.
std::vector<std::string> changed_settings(const Cluster& cluster, bool nics_too) {
  Value document = cluster_presets().find(cluster.preset)->parse();
  const Field section = Field(document)["cluster"];
  const ClusterKeys& cluster_keys = keys_of<ClusterKeys>();
  section.value().set(cluster_keys.preset, cluster.preset);
  section.value().set(cluster_keys.gpus, 1);
  const Cluster preset = read_cluster(section);

  const FabricSpec& fabric = cluster.fabric;
  std::vector<std::string> keys = oversubscribed_from(fabric, 0);
  const auto note = [&keys](bool changed, const std::string& key) {
    if (changed) keys.push_back("cluster." + key);
  };
  note(fabric.routing != default_routing(cluster), "fabric.routing");
  note(fabric.queue_pairs > 1 && fabric.routing == Routing::ecmp, "fabric.queue_pairs");
  if (!nics_too) return keys;
  note(fabric.family != preset.fabric.family, "fabric.kind");
  for (const std::string_view key : fabric.shape->changed_keys()) {
    keys.push_back(fmt::format("cluster.fabric.{}", key));
  }
  note(fabric.sharp, "fabric.sharp");
  note(fabric.link_latency != preset.fabric.link_latency, "fabric.link_latency");
  note(cluster.nic_bandwidth != preset.nic_bandwidth, "nic_bandwidth");
  note(cluster.transport != preset.transport, "transport");
  return keys;
}

std::optional<std::string> in_vain(const std::vector<std::string>& keys, std::string_view why) {
  if (keys.empty()) return std::nullopt;
  return fmt::format("{} could not have mattered: {}", join(keys), why);
}

std::optional<std::string> warn_of_settings(const Fabric& fabric, int tier) {
  const Cluster& cluster = fabric.cluster();
  if (tier < nic_tier) return in_vain(changed_settings(cluster, true), "no traffic reached a NIC");
  if (tier == nic_tier) {
    return in_vain(changed_settings(cluster, false),
                   "no traffic passed from one switch to another");
  }
  if (!cluster.fabric.shape->tree_radix()) return std::nullopt;
  return in_vain(oversubscribed_from(cluster.fabric, tier - first_switch_tier + 1),
                 fmt::format("no traffic went above the {} links", tier_name(fabric, tier)));
}

bool is_reached(const Fabric& fabric, const Reach& reach, const Fault& fault) {
  if (fault.target == Fault::Target::gpu && std::ranges::count(reach.computing, fault.index) > 0)
    return true;
  // Traffic avoids a dead part, which therefore matters even though none reaches it.
  if (fault.speed == 0 && reach.tier >= nic_tier) return true;
  return std::ranges::any_of(fabric.links_of(fault), [&](LinkId link) {
    return reach.carried(link) || reach.carried(reverse(link));
  });
}

}  // namespace

std::vector<std::string> warn_of_unreached(const Fabric& fabric, const Reach& reach) {
  std::vector<std::string> warnings;
  if (const auto warning = warn_of_settings(fabric, reach.tier)) warnings.push_back(*warning);
  if (fabric.cluster().jitter > 0 && reach.computing.empty()) {
    warnings.emplace_back("jitter could not have mattered: it varies kernels, and none ran");
  }
  for (const Fault& fault : fabric.cluster().faults) {
    if (fault.at > Time() && !reach.end) {
      warnings.push_back(fault.where + ": only weft run applies a fault that begins later");
    } else if (fault.at > Time() && fault.at >= reach.end) {
      warnings.push_back(warn_of_late(fault));
    } else if (!is_reached(fabric, reach, fault)) {
      warnings.push_back(fault.where + ": no kernel or traffic reached this fault");
    }
  }
  return warnings;
}

std::string warn_of_late(const Fault& fault) {
  return fault.where + ": this fault begins after the step has ended";
}

std::optional<std::string> warn_of_missing_tiers(const Fabric& fabric) {
  if (!fabric.cluster().fabric.shape->tree_radix()) return std::nullopt;
  int top = 0;
  for (const Vertex& vertex : fabric.graph().vertices) {
    if (vertex.kind == VertexKind::network_switch) top = std::max<int>(top, vertex.tier);
  }
  return in_vain(oversubscribed_from(fabric.cluster().fabric, top),
                 fmt::format("the fabric has {} of switches, and the top one has no uplinks",
                             counted(top + 1, "tier")));
}

}  // namespace weft::topology
