#pragma once

#include "topology/survey/switch_map.hpp"

namespace weft::topology {

/// The most cables on the shortest way between two NICs that the switches join.
int find_diameter(const SwitchMap& map, const FabricSpec& fabric);

/// The number of networks with no cable between them, such as rails or planes.
int count_separate_networks(const SwitchMap& map);

}  // namespace weft::topology
