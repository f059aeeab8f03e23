#pragma once

// The ways to lay out a blueprint.

#include <string>
#include <vector>

#include "reports/data.hpp"
#include "reports/diagram/diagram.hpp"

namespace weft::reports {

/// A blueprint's network between the nodes.
struct DrawnNetwork {
  /// One switch, or several that have the same neighbours.
  struct Switch {
    std::string name;
    int tier = 0;
    int count = 1;
  };

  std::vector<int> gpus_by_node;
  std::vector<Switch> switches;
  int tiers = 0;
  /// From a node to a switch, in the order of the nodes.
  std::vector<Trunk> access;
  /// From a switch to one of the same tier or the next.
  std::vector<Trunk> trunks;

  [[nodiscard]] int nodes() const { return static_cast<int>(gpus_by_node.size()); }
};

/// Nodes at the bottom, and a row for each tier.
Diagram draw_tiers(const DrawnNetwork& network);
/// A grid if it has several sides, and otherwise a circle.
Diagram draw_direct(const DrawnNetwork& network, const std::vector<int>& sides, int group);
/// The inside of a node.
Diagram draw_node(Data node);

}  // namespace weft::reports
