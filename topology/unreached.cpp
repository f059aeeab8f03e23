#include "topology/unreached.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/field.hpp"
#include "core/text.hpp"
#include "topology/cluster_keys.hpp"
#include "topology/family.hpp"
#include "topology/fault_times.hpp"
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
  const auto is_covered = [&](GpuId gpu) { return covers_gpu(fault, gpu, fabric.node_of(gpu)); };
  if (std::ranges::any_of(reach.computing, is_covered)) return true;
  const auto is_used = [&](LinkId link) {
    return reach.carried(link) || reach.carried(reverse(link));
  };
  const std::vector<LinkId> links = fabric.links_of(fault);
  if (fault.speed > 0 || links.empty()) return std::ranges::any_of(links, is_used);
  // Traffic avoids a dead part, which therefore matters even though none reaches it.
  if (reach.tier >= nic_tier) return true;
  const Link& first = fabric.link(links.front());
  if (first.kind == LinkKind::network) return false;
  const int node =
      std::max(fabric.graph().vertices[first.from].node, fabric.graph().vertices[first.to].node);
  return std::ranges::any_of(fabric.links_of({.target = Fault::Target::node, .index = node}),
                             is_used);
}

std::optional<std::string> warn_of_fault(const Fabric& fabric, const Reach& reach,
                                         const Fault& fault) {
  if (fault.at > Time() && !reach.end)
    return fault.where + ": only weft run applies a fault that begins later";
  if (fault.at > Time() && fault.at >= reach.end) return warn_of_late(fault);
  bool reached = false;
  for (const Fault& other : fabric.cluster().faults) {
    if (!same_part(fault, other)) continue;
    if (&other > &fault && other.at == fault.at && other.until >= fault.until &&
        (other.until == Time::never() || other.every == fault.every)) {
      return fmt::format("{}: this fault never holds, since {} replaces it", fault.where,
                         other.where);
    }
    // One that replaces another matters if that one does.
    reached = reached || is_reached(fabric, reach, other);
  }
  if (!reached) return fault.where + ": no kernel or traffic reached this fault";
  if (ends(fault) && !reach.end)
    return fault.where + ": only weft run ends a fault; here it holds throughout";
  return std::nullopt;
}

}  // namespace

std::vector<std::string> warn_of_unreached(const Fabric& fabric, const Reach& reach) {
  std::vector<std::string> warnings;
  if (const auto warning = warn_of_settings(fabric, reach.tier)) warnings.push_back(*warning);
  if (fabric.cluster().jitter > 0 && reach.computing.empty()) {
    warnings.emplace_back("jitter could not have mattered: it varies kernels, and none ran");
  }
  for (const Fault& fault : fabric.cluster().faults) {
    if (const auto warning = warn_of_fault(fabric, reach, fault)) warnings.push_back(*warning);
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
