#pragma once

#include <span>
#include <vector>

#include "backends/replay/wiring.hpp"
#include "topology/reachability.hpp"

namespace weft::backends {

/// By rank: whether it has a kernel to run, or a part in some transfer. The wiring is unfolded.
std::vector<bool> ranks_at_work(const Wiring& wiring, std::span<const Code> codes);

/// For when the ranks in `stuck` can never go on: names all the ranks of their job that are dead or
/// cut off, where routing would stop at the first. Throws as Reachability::refuse does.
[[noreturn]] void refuse_stuck_ranks(const topology::Reachability& reach, const Wiring& wiring,
                                     std::span<const Code> codes, std::span<const int> stuck);

}  // namespace weft::backends
