#pragma once

#include "collectives/plan/operation.hpp"
#include "collectives/plan/team.hpp"

namespace weft::collectives {

/// No algorithm can be faster than this: the bytes that must leave or reach the GPUs and the NVLink
/// domains, at their links' nominal rates. It allows for switches that reduce, if there are any.
Time bandwidth_bound(const Team& team, const Collective& collective);

}  // namespace weft::collectives
