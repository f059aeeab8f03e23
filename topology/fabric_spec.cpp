#include "topology/fabric_spec.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/field.hpp"
#include "core/text.hpp"
#include "topology/cluster.hpp"
#include "topology/graph_spec.hpp"

namespace weft::topology {
namespace {

std::vector<std::string_view> keys_of(FabricKind kind) {
  switch (kind) {
    case FabricKind::dragonfly:
      return {"ports_per_leaf", "oversubscription", "routers_per_group"};
    case FabricKind::torus:
      return {"dimensions", "link_bandwidth"};
    case FabricKind::graph:
      return {"switches", "links"};
    default:
      return {"ports_per_leaf", "oversubscription", "radix", "tiers", "leaves_per_pod", "planes"};
  }
}

void read_leaves(const Field& section, FabricSpec& fabric) {
  fabric.ports_per_leaf = section["ports_per_leaf"].or_else(32).integer(1, 4096);
  for (const Field& ratio : section["oversubscription"].or_else(1).one_or_more()) {
    fabric.oversubscription.push_back(ratio.number(1, 1024));
  }
}

void read_clos(const Field& section, FabricSpec& fabric) {
  // Half of a switch faces down unless told otherwise.
  if (section["radix"].present() && !section["ports_per_leaf"].present()) {
    section.value().set("ports_per_leaf", section["radix"].integer(4, 8192) / 2);
  }
  read_leaves(section, fabric);
  fabric.radix = section["radix"].or_else(std::max(4, 2 * fabric.ports_per_leaf)).integer(4, 8192);
  fabric.leaves_per_pod = section["leaves_per_pod"].or_else(fabric.radix / 2).integer(2, 8192);
  fabric.planes = section["planes"].or_else(1).integer(1, 16);
  if (section["tiers"].present()) fabric.tiers = section["tiers"].integer(1, 4);

  const auto check_ports = [&](const char* key, int down, std::size_t tier) {
    const int up = static_cast<int>(std::ceil(down / fabric.oversubscription_at(tier)));
    if (down + up <= fabric.radix) return;
    section[key].fail(fmt::format(
        "{} ports down and {} up overrun a switch of radix {}; lower this, or raise radix or "
        "oversubscription",
        down, up, fabric.radix));
  };
  if (fabric.tiers != 1) check_ports("ports_per_leaf", fabric.ports_per_leaf, 0);
  check_ports("leaves_per_pod", fabric.leaves_per_pod, 1);
}

void read_dragonfly(const Field& section, const Cluster& cluster, FabricSpec& fabric) {
  read_leaves(section, fabric);
  if (fabric.oversubscription.size() != 1) {
    section["oversubscription"].fail("a dragonfly takes one number, for its global links");
  }
  const double routers = std::ceil(static_cast<double>(cluster.nics()) / fabric.ports_per_leaf);
  const int most = 2 * fabric.ports_per_leaf + 1;  // each has twice its NIC ports for the others
  fabric.routers_per_group =
      section["routers_per_group"]
          .or_else(std::min(most, static_cast<int>(std::ceil(std::sqrt(routers)))))
          .integer(1, most);
}

/// The most even way to write `count` as a product of two.
Value squarest(int count) {
  int side = static_cast<int>(std::sqrt(count));
  while (count % side != 0) --side;
  Value sides = Value::list();
  sides.push(count / side);
  sides.push(side);
  return sides;
}

void read_torus(const Field& section, const Cluster& cluster, FabricSpec& fabric) {
  const Field dimensions = section["dimensions"].or_else(squarest(cluster.nodes()));
  double routers = 1;
  for (const Field& side : dimensions.one_or_more()) {
    routers *= fabric.dimensions.emplace_back(side.integer(1));
  }
  if (routers != cluster.nodes() || fabric.dimensions.empty()) {
    dimensions.fail(
        fmt::format("they make {:.0f} places, but the cluster has {}; try {}", routers,
                    counted(cluster.nodes(), "node"),
                    fmt::format("[{}, {}]", squarest(cluster.nodes()).children().front().text(),
                                squarest(cluster.nodes()).children().back().text())));
  }
  Rate most_per_node;
  for (const NodeRun& run : cluster.node_runs) {
    most_per_node = std::max(most_per_node, run.spec.nic_bandwidth * run.spec.nics_per_node);
  }
  fabric.link_bandwidth = section["link_bandwidth"].or_else(to_exact_string(most_per_node)).rate();
}

}  // namespace

FabricSpec read_fabric(const Field& section, const Cluster& cluster) {
  FabricSpec fabric{.where = section.where()};
  fabric.kind = section["kind"].choice<FabricKind>(fabric_kind_names);
  std::vector<std::string_view> keys = keys_of(fabric.kind);
  keys.insert(keys.begin(), {"kind", "routing", "queue_pairs", "sharp", "link_latency"});
  section.allow_keys(keys);

  const Field routing =
      section["routing"].or_else(name_in(routing_names, default_routing(cluster)));
  fabric.routing = routing.choice<Routing>(routing_names);
  if (fabric.routing == Routing::valiant && fabric.kind != FabricKind::dragonfly) {
    routing.fail("valiant routing needs a dragonfly; use adaptive, ecmp or dmodk");
  }
  fabric.queue_pairs = section["queue_pairs"].or_else(1).integer(1, 128);
  fabric.sharp = section["sharp"].or_else(false).boolean();
  if (fabric.sharp && !fabric.is_clos()) {
    section["sharp"].fail(
        "in-network reduction needs a fat_tree, rail_optimized or rail_only fabric");
  }
  fabric.link_latency = section["link_latency"].time();

  if (fabric.is_clos()) read_clos(section, fabric);
  if (fabric.kind == FabricKind::dragonfly) read_dragonfly(section, cluster, fabric);
  if (fabric.kind == FabricKind::torus) read_torus(section, cluster, fabric);
  if (fabric.kind == FabricKind::graph) read_graph(section, cluster, fabric);
  return fabric;
}

}  // namespace weft::topology
