#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "topology/cluster.hpp"
#include "topology/graph.hpp"

namespace weft {

/// NICs are numbered node by node.
using NicId = std::int32_t;

/// The switches between the NICs, and how they route. Regular networks route by arithmetic, so
/// that none needs a table of all pairs.
class SwitchNetwork {
 public:
  SwitchNetwork() = default;
  SwitchNetwork(const SwitchNetwork&) = delete;
  SwitchNetwork& operator=(const SwitchNetwork&) = delete;
  virtual ~SwitchNetwork() = default;

  /// The link from a NIC into the network.
  [[nodiscard]] virtual LinkId uplink(NicId nic) const = 0;

  /// Appends the links between two NICs, each with weight `share`, and returns their latency.
  /// Hashed routing sends equal values of `connection` the same way.
  virtual Time route(NicId from, NicId to, std::uint64_t connection, double share,
                     std::vector<LinkUse>& uses) const = 0;
};

/// Adds a fat tree or a rail-optimized network to `graph`, with as many tiers as `nics` need.
std::unique_ptr<SwitchNetwork> build_clos(const Cluster& cluster, std::span<const VertexId> nics,
                                          Graph& graph);

}  // namespace weft
