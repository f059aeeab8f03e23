#pragma once

#include <optional>
#include <span>

#include "backends/replay/wiring.hpp"

namespace weft::backends {

/// Names all the ranks that cannot reach the rest of their job, where routing would stop at the
/// first. Throws RunError if faults cut them off, and InputError if no link ever joined them. With
/// `job`, it looks at that one alone.
void refuse_cut_off_ranks(const topology::Fabric& fabric, const Wiring& wiring,
                          std::span<const Code> codes, std::optional<int> job = {});

}  // namespace weft::backends
