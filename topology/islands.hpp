#pragma once

#include <vector>

#include "topology/fabric.hpp"

namespace weft::topology {

/// For each GPU, a number that it shares with the GPUs to which live cables join its node.
std::vector<int> islands_of_gpus(const Fabric& fabric);
/// The same numbers for the NICs and switches of the network, by vertex.
std::vector<int> islands_of_vertices(const Fabric& fabric);

}  // namespace weft::topology
