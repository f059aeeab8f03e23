#pragma once

#include <string>
#include <vector>

#include "core/trunk.hpp"
#include "topology/fabric.hpp"
#include "topology/survey/part_tally.hpp"

namespace weft::topology {

/// The network between the nodes, as it would be bought and cabled.
struct SwitchMap {
  /// One switch, or above the leaves of a tree all that serve the same leaves.
  struct Switch {
    std::string name;  ///< Of the first.
    int tier = 0;      ///< 0 if NICs are cabled to it, and one more for each hop from those.
    /// How many are bought. None for a router that is built into a node.
    int count = 1;
    /// That node, or -1.
    int node = -1;
    bool is_border = false;
    /// That of its fastest cable.
    Rate port_rate;
    /// Of a leaf, if the network has rails; otherwise -1.
    int rail = -1;
  };

  std::vector<int> gpus_by_node;
  /// Those that have a cable.
  int nics = 0;
  /// The borders of the sites come last, if there are several.
  std::vector<Switch> switches;
  /// By vertex of the fabric: its entry among those, or -1.
  std::vector<int> switch_of_vertex;
  /// From a node to a switch, in the order of the nodes. Here and below, a link that is only a
  /// trace on a board, or the way to a border, has no cables.
  std::vector<Trunk> access;
  /// From a switch to one of the same tier or the next.
  std::vector<Trunk> trunks;
  /// By tier: how many fewer are bought than are listed, since small rails share switches.
  std::vector<int> spared;
  /// How many there are, if each leaf holds the NICs of one position in their nodes or domains.
  int rails = 0;
  /// Its NICs, switches, cables and the ports of circuit switches, by rate and reach.
  PartTally parts;

  [[nodiscard]] int nodes() const { return static_cast<int>(gpus_by_node.size()); }
  [[nodiscard]] int tiers() const;
  /// Whether switches with NICs are cabled to each other, as in a torus or a dragonfly.
  [[nodiscard]] bool is_direct() const;
};

/// The same, as traffic inside the sites finds it.
SwitchMap without_borders(SwitchMap map);

/// Every switch and cable of a cluster, without its faults. Circuits stand as they do when there
/// are most; the others have no capacity.
Fabric build_as_cabled(Cluster cluster);

/// A cluster of one node has no switches.
SwitchMap map_switches(const Fabric& fabric);

}  // namespace weft::topology
