#pragma once

#include <optional>

#include "collectives/algorithm.hpp"

namespace weft {

/// The time that NCCL expects of an algorithm and protocol, or nothing if it would not consider
/// them. It picks the least. The estimate only selects: the true time comes from the plan, which
/// is why measured curves jump where the choice changes.
std::optional<Time> nccl_estimate(const Team& team, const Collective& collective,
                                  const Algorithm& algorithm, Protocol protocol,
                                  Generation generation);

}  // namespace weft
