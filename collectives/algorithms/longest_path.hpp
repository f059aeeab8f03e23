#pragma once

#include <span>

#include "collectives/algorithms/double_tree.hpp"
#include "core/units.hpp"

// The most wire latency that any chunk meets, where some links are longer than others.

namespace weft::collectives::algorithms {

/// In `steps` hops round a ring, wherever they begin. `wires` has the latency of each hop in turn.
Time longest_round_ring(std::span<const Time> wires, int steps);

/// From any rank up to the root. `wires` has the latency from each rank to its parent.
Time longest_to_root(const RankTree& tree, std::span<const Time> wires);

}  // namespace weft::collectives::algorithms
