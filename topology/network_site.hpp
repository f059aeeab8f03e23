#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "topology/cluster.hpp"
#include "topology/router.hpp"

namespace weft::topology {

/// What a builder adds switches and links to.
struct NetworkSite {
  const Cluster& cluster;
  std::span<const NicPort> nics;
  Graph& graph;
  /// Whether switches that adaptive routing uses as one must still be built one by one.
  bool physical = false;

  /// How many switches each tier has so far. Numbers run on across planes and rails.
  std::vector<int> switches_in_tier;

  /// Of a cable between switches: that of the fastest NIC.
  [[nodiscard]] Rate port_rate() const {
    Rate fastest;
    for (const NodeRun& run : cluster.node_runs)
      fastest = std::max(fastest, run.spec.nic_bandwidth);
    return fastest;
  }

  /// Returns the first.
  VertexId add_switches(int count, int tier, bool pooled = false) {
    const auto first = static_cast<VertexId>(graph.vertices.size());
    if (tier >= std::ssize(switches_in_tier)) switches_in_tier.resize(tier + 1);
    for (int i = 0; i < count; ++i) {
      graph.add({.kind = VertexKind::network_switch,
                 .tier = static_cast<std::uint8_t>(tier),
                 .pooled = pooled,
                 .index = switches_in_tier[tier]++});
    }
    return first;
  }

  /// Cables a NIC to a switch, at the NIC's rate.
  void plug(const NicPort& nic, VertexId to) { join(nic.vertex, to, nic.bandwidth); }

  /// Lays parallel cables, each of this bandwidth.
  void join(VertexId from, VertexId to, Rate bandwidth, int cables = 1) {
    graph.connect({.from = from,
                   .to = to,
                   .capacity = bandwidth * cables,
                   .latency = cluster.fabric.link_latency,
                   .cables = cables});
  }
};

}  // namespace weft::topology
