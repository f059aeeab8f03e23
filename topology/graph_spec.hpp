#pragma once

#include "topology/fabric_spec.hpp"

namespace weft::topology {

/// Reads the `switches` and `links` of a fabric written as a graph. Refuses a dangling link, a
/// port overrun and a node without a cable.
void read_graph(const Field& section, const Cluster& cluster, FabricSpec& fabric);

}  // namespace weft::topology
