#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>

#include "topology/cluster.hpp"
#include "topology/graph.hpp"

namespace weft::topology {

/// NICs are numbered node by node.
using NicId = std::int32_t;

struct NicPort {
  VertexId vertex = 0;
  int node = 0;
  int index = 0;  ///< In its node.
  Rate bandwidth;
};

/// Finds the way between two NICs.
class Router {
 public:
  static constexpr int cut_off = -1;

  Router() = default;
  Router(const Router&) = delete;
  Router& operator=(const Router&) = delete;
  virtual ~Router() = default;

  /// NICs reach each other if they are on the same island.
  [[nodiscard]] virtual int island(NicId /*nic*/) const { return 0; }

  /// Appends the links between two NICs, with `share` divided among parallel ways, and returns
  /// the latency. Hashed routing sends equal values of `connection` the same way.
  virtual Time route(NicId from, NicId to, std::uint64_t connection, double share,
                     std::vector<LinkUse>& uses) const = 0;
};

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
};

// Regular networks come with a router that works by arithmetic, and so needs no table of all
// pairs. The others return none, and are routed as any graph is.
std::unique_ptr<Router> build_clos(NetworkSite& site);
std::unique_ptr<Router> build_dragonfly(NetworkSite& site);
void build_torus(NetworkSite& site);
void build_listed(NetworkSite& site);

/// Routes by shortest paths over the live links of any graph, which must outlive it.
std::unique_ptr<Router> make_graph_router(const Graph& graph, std::span<const NicPort> nics,
                                          Routing routing);

/// Keeps every route of `usual` that crosses no dead link, and finds shortest paths for the rest.
std::unique_ptr<Router> with_detours(std::unique_ptr<Router> usual, const Graph& graph,
                                     std::span<const NicPort> nics, Routing routing);

}  // namespace weft::topology
