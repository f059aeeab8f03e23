#pragma once

#include <optional>

#include "collectives/plan/algorithm.hpp"

namespace weft::collectives {

/// The time that RCCL expects of a ring or a tree (its src/graph/tuning.cc), or nothing for what it
/// would not consider. The team has two ranks or more, and the generation is one of AMD's.
std::optional<Time> rccl_estimate(const Team& team, const Collective& collective,
                                  const Algorithm& algorithm, Protocol protocol,
                                  Generation generation);

}  // namespace weft::collectives
