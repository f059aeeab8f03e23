#include "topology/survey/switch_map.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "core/divide.hpp"
#include "topology/family.hpp"
#include "topology/fault_times.hpp"

namespace weft::topology {
namespace {

int cables_bought(const Link& link) {
  return link.reach == CableReach::board ? 0 : link.cables;
}

Rate rate_of_one(const Link& link) {
  return link.capacity / link.cables;
}

void tally_cables(const Link& link, Rate rate, SwitchMap& map) {
  map.parts.add({Hardware::cable, link.reach, rate, cables_bought(link)});
}

void tally_ports(Rate rate, int ports, SwitchMap& map) {
  map.parts.add({.kind = Hardware::network_switch, .rate = rate, .ports = ports});
}

/// By node.
std::vector<Rate> nic_rates(const Cluster& cluster) {
  std::vector<Rate> rates;
  for (const NodeRun& run : cluster.node_runs)
    rates.insert(rates.end(), run.count, run.spec.nic_bandwidth);
  return rates;
}

/// The uplinks of a tree are cables like those of its NICs, even where its oversubscription leaves
/// them a little less to carry.
Rate least_trunk_rate(const Fabric& fabric) {
  Rate rate;
  if (!fabric.cluster().fabric.shape->tree_radix()) return rate;
  for (NicId nic = 0, nics = fabric.cluster().nics(); nic < nics; ++nic) {
    for (const LinkId cable : fabric.cables_of(nic))
      rate = std::max(rate, rate_of_one(fabric.link(cable)));
  }
  return rate;
}

void read_links(const Fabric& fabric, const std::vector<int>& switch_of, SwitchMap& map) {
  const Graph& graph = fabric.graph();
  const std::vector<Rate> nic_rate = nic_rates(fabric.cluster());
  const Rate least_trunk = least_trunk_rate(fabric);
  std::vector<bool> cabled(graph.vertices.size());
  for (const Link& link : graph.links) {
    const int to = switch_of[link.to];
    if (to < 0 || link.capacity == Rate() || graph.touches_border(link)) continue;
    const Rate rate = std::max(rate_of_one(link), switch_of[link.from] < 0 ? Rate() : least_trunk);
    map.switches[to].port_rate = std::max(map.switches[to].port_rate, rate);
    if (map.switches[to].node < 0) tally_ports(rate, cables_bought(link), map);
    if (const int from = switch_of[link.from]; from < 0) {
      const int node = graph.vertices[link.from].node;
      map.access.push_back({node, to, cables_bought(link), link.capacity});
      tally_cables(link, rate, map);
      if (!cabled[link.from]) map.parts.add({Hardware::nic, {}, nic_rate[node], 1});
      cabled[link.from] = true;
    } else if (std::pair(map.switches[from].tier, from) < std::pair(map.switches[to].tier, to)) {
      map.trunks.push_back({from, to, cables_bought(link), link.capacity});
      tally_cables(link, rate, map);
    }
  }
  map.nics = static_cast<int>(std::ranges::count(cabled, true));
}

/// Without the borders. `switch_of` gets each vertex's entry, which a node's own routers share.
SwitchMap read_graph(const Fabric& fabric, std::vector<int>& switch_of) {
  const Graph& graph = fabric.graph();
  SwitchMap map;
  map.gpus_by_node.resize(fabric.cluster().nodes());
  switch_of.assign(graph.vertices.size(), -1);
  for (VertexId id = 0; id < std::ssize(graph.vertices); ++id) {
    const Vertex& vertex = graph.vertices[id];
    if (vertex.kind == VertexKind::gpu) ++map.gpus_by_node[vertex.node];
    if (vertex.kind != VertexKind::network_switch || vertex.role == SwitchRole::border ||
        map.nodes() == 1)
      continue;
    if (vertex.node < 0) {
      map.switches.push_back({.name = fabric.vertex_name(id), .tier = vertex.tier});
    } else if (map.switches.empty() || map.switches.back().node != vertex.node) {
      map.switches.push_back(
          {.name = fmt::format("node{}", vertex.node), .count = 0, .node = vertex.node});
    }
    switch_of[id] = static_cast<int>(map.switches.size()) - 1;
  }

  read_links(fabric, switch_of, map);
  return map;
}

void add_borders(const Fabric& fabric, std::vector<int>& switch_of, SwitchMap& map) {
  const Graph& graph = fabric.graph();
  const int tier = map.tiers();
  const Rate rate = fabric.cluster().nic_bandwidth;  // of each cable of a long link
  for (VertexId id = 0; id < std::ssize(graph.vertices); ++id) {
    if (graph.vertices[id].role != SwitchRole::border) continue;
    switch_of[id] = static_cast<int>(map.switches.size());
    map.switches.push_back(
        {.name = fabric.vertex_name(id), .tier = tier, .is_border = true, .port_rate = rate});
  }
  for (const Link& link : graph.links) {
    if (link.from > link.to || !graph.touches_border(link)) continue;
    map.trunks.push_back(
        {switch_of[link.from], switch_of[link.to], cables_bought(link), link.capacity});
    tally_cables(link, rate, map);
    tally_ports(rate, 2 * cables_bought(link), map);
  }
}

/// A circuit takes a port of a circuit switch at each end.
void tally_circuit_ports(const Fabric& fabric, SwitchMap& map) {
  const Graph& graph = fabric.graph();
  const auto add = [&map](const Link& link, int ends) {
    map.parts.add({Hardware::circuit_port, {}, rate_of_one(link), ends * cables_bought(link)});
  };
  for (const auto& [number, id] : graph.circuits) {
    if (graph.links[id].capacity > Rate()) add(graph.links[id], 2);
  }
  if (!fabric.cluster().fabric.shape->is_circuit_switched()) return;
  for (const Link& link : graph.links) {
    if (graph.joins_switches(link) && !graph.touches_border(link)) add(link, 1);
  }
}

void tally_switches(SwitchMap& map, Rate if_uncabled) {
  std::vector<int> spared = map.spared;
  spared.resize(map.tiers());
  for (const SwitchMap::Switch& entry : map.switches) {
    const int fewer = std::min(entry.count, spared[entry.tier]);
    spared[entry.tier] -= fewer;
    const Rate rate = entry.port_rate > Rate() ? entry.port_rate : if_uncabled;
    map.parts.add({Hardware::network_switch, {}, rate, entry.count - fewer});
  }
}

/// From the cabling, so that it holds for a listed graph too.
void find_rails(const Fabric& fabric, const std::vector<int>& switch_of, SwitchMap& map) {
  if (map.switches.empty() || map.is_direct()) return;
  const bool by_domain = fabric.cluster().fabric.family->has_separate_rails;
  std::vector<int> rail_of(map.switches.size(), -1);
  NicId nic = 0;
  for (const NodeRun& run : fabric.cluster().node_runs) {
    const int positions = run.spec.nics_per_node * (by_domain ? run.spec.nodes_per_domain : 1);
    for (int i = 0; i < run.count * run.spec.nics_per_node; ++i) {
      for (const LinkId cable : fabric.cables_of(nic++)) {
        int& rail = rail_of[switch_of[fabric.link(cable).to]];
        if (rail >= 0 && rail != i % positions) return;
        rail = i % positions;
      }
    }
  }
  if (std::ranges::max(rail_of) < 1) return;
  map.rails = std::ranges::max(rail_of) + 1;
  for (std::size_t id = 0; id < rail_of.size(); ++id) map.switches[id].rail = rail_of[id];
}

/// The first moment at which as many circuits exist as ever do.
Time fullest_moment(Faults circuits) {
  std::pair fewest_missing(in_force(circuits, Time()).size(), Time());
  for (const Fault& circuit : circuits)
    fewest_missing = std::min(fewest_missing, {in_force(circuits, circuit.at).size(), circuit.at});
  return fewest_missing.second;
}

/// Makes one entry of the switches of a tree that have the same entries below them.
void pool_tree(SwitchMap& map, std::vector<int>& switch_of) {
  std::vector<std::vector<int>> below(map.switches.size());
  for (const Trunk& trunk : map.trunks) below[trunk.to].push_back(trunk.from);
  std::vector<SwitchMap::Switch> pools;
  std::vector<int> pool_of(map.switches.size());
  for (int tier = 0, tiers = map.tiers(); tier < tiers; ++tier) {
    // Subtrees do not overlap, so the first entry below tells which one a switch serves.
    std::map<int, int> pool_above;
    for (int id = 0; id < std::ssize(map.switches); ++id) {
      if (map.switches[id].tier != tier) continue;
      int first = tier == 0 ? id : static_cast<int>(pools.size());
      for (const int other : below[id]) first = std::min(first, pool_of[other]);
      const auto [pool, added] = pool_above.try_emplace(first, pools.size());
      if (added) pools.push_back({.name = map.switches[id].name, .tier = tier, .count = 0});
      pool_of[id] = pool->second;
      SwitchMap::Switch& all = pools[pool->second];
      ++all.count;
      all.port_rate = std::max(all.port_rate, map.switches[id].port_rate);
    }
  }
  map.switches = std::move(pools);
  for (int& entry : switch_of) entry = entry < 0 ? entry : pool_of[entry];
  for (Trunk& trunk : map.access) trunk.to = pool_of[trunk.to];
  for (Trunk& trunk : map.trunks) {
    trunk.from = pool_of[trunk.from];
    trunk.to = pool_of[trunk.to];
  }
}

/// By switch: its ports in use if it is the top of a tree, and otherwise 0.
std::vector<int> ports_at_top(const SwitchMap& map) {
  std::vector<int> ports(map.switches.size());
  for (const Trunk& trunk : map.access) ports[trunk.to] += trunk.cables;
  for (const Trunk& trunk : map.trunks) ports[trunk.to] += trunk.cables;
  for (const Trunk& trunk : map.trunks) ports[trunk.from] = 0;
  return ports;
}

/// The model gives a tree one top switch for each uplink of a subtree, however few subtrees there
/// are. A builder would run parallel cables to fewer switches, and fill them.
void fill_top_tier(SwitchMap& map, int radix) {
  const std::vector<int> ports = ports_at_top(map);
  for (std::size_t id = 0; id < ports.size(); ++id) {
    if (ports[id] > 0 && map.switches[id].tier > 0)
      map.switches[id].count = divide_up(ports[id], radix);
  }
}

/// The part of a top switch that one rail leaves free goes to the next rails of its plane.
void share_among_rails(SwitchMap& map, int radix, int planes) {
  const std::vector<int> ports = ports_at_top(map);
  std::map<std::pair<int, int>, int> free_ports;  // by tier and plane
  int tops = 0;
  for (std::size_t id = 0; id < ports.size(); ++id) {
    if (ports[id] == 0) continue;
    const int tier = map.switches[id].tier;
    int& free = free_ports[{tier, tops++ % planes}];
    const int rest = ports[id] % radix;
    if (rest == 0) continue;
    if (rest <= free) ++map.spared[tier];
    free = (rest <= free ? free : radix) - rest;
  }
}

}  // namespace

int SwitchMap::tiers() const {
  return switches.empty() ? 0 : std::ranges::max_element(switches, {}, &Switch::tier)->tier + 1;
}

bool SwitchMap::is_direct() const {
  return std::ranges::any_of(trunks,
                             [this](const Trunk& trunk) { return switches[trunk.to].tier == 0; });
}

Fabric build_as_cabled(Cluster cluster) {
  std::erase_if(cluster.faults, is_failure);
  return Fabric(cluster, {.at = fullest_moment(cluster.faults), .physical = true});
}

SwitchMap without_borders(SwitchMap map) {
  std::erase_if(map.trunks,
                [&map](const Trunk& trunk) { return map.switches[trunk.to].is_border; });
  std::erase_if(map.switches, [](const SwitchMap::Switch& entry) { return entry.is_border; });
  return map;
}

SwitchMap map_switches(const Fabric& fabric) {
  std::vector<int> switch_of;
  SwitchMap map = read_graph(fabric, switch_of);
  map.spared.resize(map.tiers());
  const FabricShape& shape = *fabric.cluster().fabric.shape;
  if (const auto radix = shape.tree_radix()) {
    pool_tree(map, switch_of);
    fill_top_tier(map, *radix);
    if (const auto planes = shape.planes_of_rails()) share_among_rails(map, *radix, *planes);
  }
  find_rails(fabric, switch_of, map);
  add_borders(fabric, switch_of, map);
  tally_switches(map, fabric.cluster().nic_bandwidth);
  tally_circuit_ports(fabric, map);
  merge_parallel(map.access);
  merge_parallel(map.trunks);
  map.switch_of_vertex = std::move(switch_of);
  return map;
}

}  // namespace weft::topology
