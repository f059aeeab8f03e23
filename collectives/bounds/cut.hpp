#pragma once

#include <vector>

#include "collectives/plan/operation.hpp"
#include "collectives/plan/team.hpp"

namespace weft::collectives {

/// Links that a collective's data must cross, whatever the algorithm.
struct Cut {
  /// Of ranks. One set is cut off from the rest; several hold all the ranks between them.
  int sets = 0;
  /// Those of the first set, as positions in the team.
  std::vector<int> ranks;
  /// In the direction in which most must cross.
  std::vector<LinkId> links;
  Rate bandwidth = Rate::unlimited();
  /// What must cross, over the collective's size.
  double volume = 0;

  /// No algorithm is quicker, at the links' nominal rates.
  [[nodiscard]] Time time(Bytes size) const {
    return transfer_time(volume * size.real(), bandwidth);
  }
};

/// The cut that takes longest, which is the same at every size. docs/collectives.md says when the
/// search may miss it, and return a looser one.
Cut tightest_cut(const Team& team, const Collective& collective);

}  // namespace weft::collectives
