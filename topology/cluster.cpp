#include "topology/cluster.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/divide.hpp"
#include "core/field.hpp"
#include "core/text.hpp"

namespace weft::topology {
namespace {

std::vector<std::string_view> node_keys_and(Field::Names others) {
  std::vector<std::string_view> keys(others);
  keys.insert(keys.end(), NodeSpec::keys.begin(), NodeSpec::keys.end());
  return keys;
}

/// Reads `nodes`, whose entries take what they leave out from the section.
void read_listed_nodes(const Field& section, Cluster& cluster) {
  std::int64_t gpus = 0;
  for (const Field& entry : section["nodes"].items()) {
    entry.allow_keys(node_keys_and({"count"}));
    for (const std::string_view key : NodeSpec::keys) {
      if (section[key].present() && !entry[key].present())
        entry.value().set(key, section[key].value());
    }
    const NodeRun& run = cluster.node_runs.emplace_back(
        NodeRun{read_node(entry), entry["count"].or_else(1).integer(1, Cluster::max_gpus)});
    gpus += std::int64_t{run.count} * run.spec.gpus_per_node;
    if (gpus > Cluster::max_gpus) {
      entry.fail(fmt::format("the limit is {} GPUs", with_commas(Cluster::max_gpus)));
    }
  }
  if (gpus == 0) section["nodes"].fail("list at least one node");
  cluster.gpus = section["gpus"].or_else(gpus).integer(1, static_cast<int>(gpus));
  // Every entry now stands alone, and the resolved scenario should not seem to say otherwise.
  for (const std::string_view key : NodeSpec::keys) section.value().erase(key);
}

void read_nodes(const Field& section, Cluster& cluster) {
  if (section["nodes"].present()) {
    read_listed_nodes(section, cluster);
  } else {
    const NodeSpec node = read_node(section);
    cluster.gpus = section["gpus"].integer(1, Cluster::max_gpus);
    cluster.node_runs = {{node, divide_up(cluster.gpus, node.gpus_per_node)}};
  }
  static_cast<NodeSpec&>(cluster) = cluster.node_runs.front().spec;
}

}  // namespace

int Cluster::nodes() const {
  int count = 0;
  for (const NodeRun& run : node_runs) count += run.count;
  return count;
}

int Cluster::nics() const {
  int count = 0;
  for (const NodeRun& run : node_runs) count += run.count * run.spec.nics_per_node;
  return count;
}

Routing default_routing(const Cluster& cluster) {
  return cluster.transport == Transport::roce ? Routing::ecmp : Routing::adaptive;
}

PartPlace find_part(const Cluster& cluster, std::string_view name, PartKind kind) {
  const std::string_view noun = kind == PartKind::gpu ? "gpu" : "nic";
  const int count = kind == PartKind::gpu ? cluster.gpus : cluster.nics();
  const auto parts = split(name, '/');
  const std::int64_t index = to_integer(name).value_or(-1);
  const int node = parts.size() == 2 ? numbered(parts[0], "node").value_or(-1) : -1;
  const int local = numbered(parts.back(), noun).value_or(-1);

  PartPlace first;  // of the run
  PartPlace last;
  int last_local = 0;
  for (const NodeRun& run : cluster.node_runs) {
    const int each = kind == PartKind::gpu ? run.spec.gpus_per_node : run.spec.nics_per_node;
    const bool named = node >= first.node && local >= 0 && local < each;
    const std::int64_t offset =
        named ? std::int64_t{node - first.node} * each + local : index - first.index;
    const int in_run = std::min(run.count * each, count - first.index);
    if (offset >= 0 && offset < in_run) {
      return {first.index + static_cast<int>(offset), first.node + static_cast<int>(offset / each),
              &run.spec};
    }
    if (in_run > 0) {
      last.node = first.node + (in_run - 1) / each;
      last_local = (in_run - 1) % each;
    }
    first.index += run.count * each;
    first.node += run.count;
  }
  throw InputError(
      fmt::format("there is no {1} '{0}'; valid: 0 to {2}, or node0/{1}0 to node{3}/{1}{4}", name,
                  noun, count - 1, last.node, last_local));
}

std::vector<std::string> cluster_warnings(const Cluster& cluster) {
  std::vector<std::string> warnings;
  if (cluster.projected) {
    warnings.push_back(cluster.preset +
                       " is projected from announced figures, not from measurements");
  }
  if (cluster.links.empty() && cluster.nic_bandwidth > cluster.pcie_bandwidth) {
    warnings.push_back(fmt::format("cluster.pcie_bandwidth holds each {} NIC to {}",
                                   to_string(cluster.nic_bandwidth),
                                   to_string(cluster.pcie_bandwidth)));
  }
  if (cluster.fabric.queue_pairs > 1 && cluster.fabric.routing != Routing::ecmp) {
    warnings.emplace_back("cluster.fabric.queue_pairs matters only under ecmp routing");
  }
  return warnings;
}

Cluster read_cluster(const Field& section) {
  section.allow_keys(node_keys_and({"preset", "file", "gpus", "nodes", "nvls", "transport",
                                    "fabric", "packets", "faults", "prices", "projected"}));
  const Preset& preset = cluster_presets().named_by(section["preset"]);
  section.value().fill_from(*preset.parse().find("cluster"));

  Cluster cluster;
  cluster.preset = preset.name;
  cluster.projected = section["projected"].or_else(false).boolean();
  read_nodes(section, cluster);
  cluster.nvls =
      section["nvls"].boolean() && std::ranges::all_of(cluster.node_runs, [](const auto& run) {
        return run.spec.nvlink == NvlinkWiring::switched;
      });
  cluster.transport = section["transport"].choice<Transport>(transport_names);
  cluster.fabric = read_fabric(section["fabric"], cluster);
  read_faults(section["faults"].or_else(Value::list()), cluster);
  if (section["prices"].present()) cluster.prices = read_prices(section["prices"]);
  return cluster;
}

}  // namespace weft::topology
