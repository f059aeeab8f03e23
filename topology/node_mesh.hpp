#pragma once

#include <vector>

#include "topology/node_rings.hpp"

namespace weft::topology {

/// Rings through a full mesh that together cross every link once in each direction. No such
/// rings exist for four or six GPUs, which get twice as many that cross every link twice.
std::vector<GpuRing> cover_mesh(int gpus);

}  // namespace weft::topology
