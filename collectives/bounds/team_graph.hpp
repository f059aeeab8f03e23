#pragma once

#include <vector>

#include "collectives/plan/team.hpp"
#include "core/cuts/flow.hpp"

namespace weft::collectives {

/// The live links that some ranks' transfers may use: those between switches, and inside the nodes
/// those on the ways to each other and to their NICs. Its terminals are the ranks, in order.
struct TeamGraph : CutGraph {
  explicit TeamGraph(const Team& team);

  /// By edge, from its `a` to its `b`.
  std::vector<LinkId> links;
};

/// The same graph with each NVLink domain's ranks and NVSwitch as one terminal.
TeamGraph join_domains(const TeamGraph& graph, const Team& team);

}  // namespace weft::collectives
