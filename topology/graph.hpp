#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "core/link_use.hpp"
#include "core/units.hpp"

namespace weft::topology {

using VertexId = std::int32_t;

enum class VertexKind : std::uint8_t { gpu, nvswitch, pcie_switch, host, nic, network_switch };

struct Vertex {
  VertexKind kind = VertexKind::gpu;
  /// Of a network switch: 0 for a leaf, 1 for a spine, and so on.
  std::uint8_t tier = 0;
  /// Stands for all the switches of a tier that serve the same leaves.
  bool pooled = false;
  /// The node that holds it; -1 for an NVSwitch or a network switch.
  std::int32_t node = -1;
  /// Among those of its kind in its node, or among those of its kind and tier.
  std::int32_t index = 0;
};

enum class LinkKind : std::uint8_t { nvlink, pcie, network };
inline constexpr std::size_t link_kinds = 3;

/// One direction of a cable, or of several that traffic is spread over evenly.
struct Link {
  VertexId from = 0;
  VertexId to = 0;
  Rate capacity;  ///< Zero if it is dead.
  Time latency;
  LinkKind kind = LinkKind::network;
  std::int32_t cables = 1;
};

/// Links come in pairs, so the opposite direction needs no table.
constexpr LinkId reverse(LinkId link) {
  return link ^ 1;
}

/// A directed graph in flat arrays.
struct Graph {
  std::vector<Vertex> vertices;
  std::vector<Link> links;
  /// What each link of the network could carry before faults slowed it, if any did.
  std::map<LinkId, Rate> unslowed;

  VertexId add(const Vertex& vertex) {
    vertices.push_back(vertex);
    return static_cast<VertexId>(vertices.size()) - 1;
  }

  /// Adds both directions, and returns the one given.
  LinkId connect(Link link) {
    links.push_back(link);
    std::swap(link.from, link.to);
    links.push_back(link);
    return static_cast<LinkId>(links.size()) - 2;
  }
};

/// Who sends at the same time as a connection: nobody, the other NICs of its node, or every NIC.
enum class Crowd : std::uint8_t { none, node, all };

/// The links that some traffic crosses, each with the share of it that does. A link may repeat.
struct Route {
  std::vector<LinkUse> uses;
  /// Of the wires, along the longest path.
  Time latency;
  /// Set beforehand, so that adaptive routing counts on only its share of a link that others use.
  Crowd crowd = Crowd::none;
  /// Likewise: how many transfers like this one, itself included, pass through one of its leaves.
  int rivals = 1;

  void clear() {
    uses.clear();
    latency = {};
    crowd = Crowd::none;
    rivals = 1;
  }
};

}  // namespace weft::topology
