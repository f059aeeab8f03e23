#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "collectives/plan/team.hpp"
#include "core/cuts/flow.hpp"

namespace weft::collectives::synthesis {

inline constexpr const char* no_route = "no route leads between some of the ranks";

/// One direction of an edge: twice the edge's number, and one more if it runs from `b` to `a`.
using Way = int;

/// A team's graph, cut down to the places where a path has a choice. Links in a row are one edge,
/// as wide as the narrowest, and capacities are what carries data.
class Network {
 public:
  struct Arc {
    int peer = 0;
    Way way = 0;
  };

  /// Leaves out links that are longer than `longest`. Throws RunError if a rank has no link.
  explicit Network(const Team& team, Time longest = Time::never());

  /// The ranks are its first vertices.
  [[nodiscard]] const CutGraph& graph() const { return graph_; }
  [[nodiscard]] int ranks() const { return static_cast<int>(graph_.terminals.size()); }
  [[nodiscard]] int ways() const { return 2 * static_cast<int>(graph_.edges.size()); }
  [[nodiscard]] double capacity(Way way) const { return graph_.edges[way / 2].capacity; }
  [[nodiscard]] Time latency(Way way) const { return routes_[way / 2].latency; }
  [[nodiscard]] topology::Route route(std::span<const Way> path) const;

  /// Where an edge lies.
  enum class Reach : std::uint8_t { in_nodes, to_network, between_switches };
  /// The same network, but with no edge of this reach wider than `capacity`.
  [[nodiscard]] Network narrowed(Reach reach, double capacity) const;

  /// Paths run between states. The ranks are the first; a part of a node has two, since what has
  /// come from the network cannot go out again before a GPU has taken it in.
  [[nodiscard]] int states() const { return static_cast<int>(arcs_in_.size()); }
  [[nodiscard]] std::span<const Arc> arcs_in(int state) const { return arcs_in_[state]; }
  [[nodiscard]] std::span<const Arc> arcs_out(int state) const { return arcs_out_[state]; }

 private:
  void connect_states(const topology::Fabric& fabric, const std::vector<bool>& in_node);

  CutGraph graph_;
  std::vector<topology::Route> routes_;  // by edge, from `a` to `b`
  std::vector<Reach> reaches_;           // by edge
  std::vector<std::vector<Arc>> arcs_in_;
  std::vector<std::vector<Arc>> arcs_out_;
};

/// The length of link beyond which none is needed to join the ranks, if some are that long and
/// leave the site. They add bandwidth, but may cost more in waiting.
std::optional<Time> longest_link_needed(const Team& team);

}  // namespace weft::collectives::synthesis
