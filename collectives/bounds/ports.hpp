#pragma once

#include "collectives/plan/operation.hpp"
#include "collectives/plan/team.hpp"

namespace weft::collectives {

/// A bound that needs no graph, for screening: the bytes that must leave or reach the GPUs and the
/// NVLink domains, at the nominal rates of their own ports. The tightest cut may be far tighter.
Time port_bound(const Team& team, const Collective& collective);

}  // namespace weft::collectives
