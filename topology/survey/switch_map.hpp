#pragma once

#include <string>
#include <vector>

#include "core/trunk.hpp"
#include "topology/fabric.hpp"

namespace weft::topology {

/// The network between the nodes, as it would be bought and cabled.
struct SwitchMap {
  /// One switch, or above the leaves of a tree all that serve the same leaves.
  struct Switch {
    std::string name;  ///< Of the first.
    int tier = 0;      ///< 0 if NICs are cabled to it, and one more for each hop from those.
    int count = 1;
  };

  std::vector<int> gpus_by_node;
  /// Those that have a cable.
  int nics = 0;
  std::vector<Switch> switches;
  /// From a node to a switch, in the order of the nodes.
  std::vector<Trunk> access;
  /// From a switch to one of the same tier or the next.
  std::vector<Trunk> trunks;
  /// By tier: how many fewer are bought than are listed, since small rails share switches.
  std::vector<int> spared;

  [[nodiscard]] int nodes() const { return static_cast<int>(gpus_by_node.size()); }
  [[nodiscard]] int tiers() const;
  /// Whether switches with NICs are cabled to each other, as in a torus or a dragonfly.
  [[nodiscard]] bool is_direct() const;
};

/// Every switch and cable of a cluster, without its faults.
Fabric build_as_cabled(Cluster cluster);

/// A cluster of one node has no switches.
SwitchMap map_switches(const Fabric& fabric);

}  // namespace weft::topology
