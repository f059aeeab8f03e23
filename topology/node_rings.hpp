#pragma once

#include <vector>

#include "topology/node_layout.hpp"

namespace weft::topology {

/// An order of GPUs, as positions in a list of them.
using GpuRing = std::vector<int>;

/// Rings through some GPUs of a node that has no NVSwitch, which at equal rates carry as much as
/// the search can find. NCCL looks for its channels in the same way.
std::vector<GpuRing> find_rings(const NodeLayout& layout, const std::vector<int>& gpus);

}  // namespace weft::topology
