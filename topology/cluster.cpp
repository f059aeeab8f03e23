#include "topology/cluster.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/field.hpp"
#include "core/text.hpp"

namespace weft {
namespace {

FabricSpec read_fabric(const Field& cluster, Transport transport) {
  const Field section = cluster.section(
      "fabric", {"kind", "ports_per_leaf", "oversubscription", "routing", "sharp", "link_latency"});
  FabricSpec fabric;
  fabric.kind = section["kind"].choice<FabricKind>(fabric_kind_names);
  fabric.ports_per_leaf = section["ports_per_leaf"].integer(2, 4096);
  for (const Field& ratio : section["oversubscription"].or_else(1).one_or_more()) {
    fabric.oversubscription.push_back(ratio.number(1, 1024));
  }
  fabric.routing = section["routing"]
                       .or_else(transport == Transport::roce ? "ecmp" : "adaptive")
                       .choice<Routing>(routing_names);
  fabric.sharp = section["sharp"].or_else(false).boolean();
  fabric.link_latency = section["link_latency"].time();
  return fabric;
}

/// Reads "40" or "node5/nic0".
int read_part(const Field& field, int per_node, int count) {
  const std::string text = field.text();
  if (to_integer(text)) return field.integer(0, count - 1);
  const auto parts = split(text, '/');
  const auto number_after = [](std::string_view part, std::string_view prefix) {
    return part.starts_with(prefix) ? to_integer(part.substr(prefix.size())).value_or(-1) : -1;
  };
  const std::int64_t node = number_after(parts.front(), "node");
  const std::int64_t local = number_after(parts.back(), field.key());
  if (parts.size() != 2 || node < 0 || node >= count || local < 0 || local >= per_node ||
      node * per_node + local >= count) {
    field.fail(fmt::format("there is no '{0}'; valid: 0 to {1}, or node0/{2}0 to node{3}/{2}{4}",
                           text, count - 1, field.key(), (count - 1) / per_node,
                           (count - 1) % per_node));
  }
  return static_cast<int>(node * per_node + local);
}

Fault read_fault(const Field& entry, const Cluster& cluster) {
  entry.allow_keys({"gpu", "nic", "speed"});
  if (entry["gpu"].present() == entry["nic"].present()) {
    entry.fail("a fault names one part, as in {gpu: 17, speed: 0.8} or {nic: 40, speed: 0.5}");
  }
  const double speed = entry["speed"].number(0.001, 1);
  if (entry["gpu"].present()) {
    return {Fault::Target::gpu, read_part(entry["gpu"], cluster.gpus_per_node, cluster.gpus),
            speed};
  }
  const int nics = cluster.nodes() * cluster.nics_per_node;
  return {Fault::Target::nic, read_part(entry["nic"], cluster.nics_per_node, nics), speed};
}

}  // namespace

std::vector<std::string> cluster_warnings(const Cluster& cluster) {
  if (!cluster.projected) return {};
  return {cluster.preset + " is projected from announced figures, not from measurements"};
}

Cluster read_cluster(const Field& section) {
  section.allow_keys({"preset", "file", "gpus", "gpus_per_node", "nodes_per_domain",
                      "nvlink_bandwidth", "nvls", "pcie_bandwidth", "host_bandwidth",
                      "nics_per_node", "nic_bandwidth", "transport", "fabric", "faults",
                      "projected"});
  const Preset& preset = cluster_presets().named_by(section["preset"]);
  section.value().fill_from(*preset.parse().find("cluster"));

  Cluster cluster;
  cluster.preset = preset.name;
  cluster.projected = section["projected"].or_else(false).boolean();
  cluster.gpus = section["gpus"].integer(1, Cluster::max_gpus);
  cluster.gpus_per_node = section["gpus_per_node"].integer(1, 256);
  cluster.nodes_per_domain = section["nodes_per_domain"].integer(1, Cluster::max_gpus);
  cluster.nvlink_bandwidth = section["nvlink_bandwidth"].rate();
  cluster.nvls = section["nvls"].boolean();
  cluster.pcie_bandwidth = section["pcie_bandwidth"].rate();
  cluster.host_bandwidth = section["host_bandwidth"].rate();
  cluster.nics_per_node = section["nics_per_node"]
                              .or_else(cluster.gpus_per_node)
                              .integer(1, std::max(32, 4 * cluster.gpus_per_node));
  cluster.nic_bandwidth = section["nic_bandwidth"].rate();
  cluster.transport = section["transport"].choice<Transport>(transport_names);
  cluster.fabric = read_fabric(section, cluster.transport);
  for (const Field& entry : section["faults"].or_else(Value::list()).items()) {
    cluster.faults.push_back(read_fault(entry, cluster));
  }
  return cluster;
}

}  // namespace weft
