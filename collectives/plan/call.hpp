#pragma once

#include "collectives/plan/operation.hpp"
#include "collectives/plan/team.hpp"

namespace weft::collectives {

/// A collective as an algorithm is asked to run it. Each channel takes an equal part of the data.
struct Call {
  const Team& team;
  const Collective& collective;
  int channels = 1;

  [[nodiscard]] Operation operation() const { return collective.operation; }
  [[nodiscard]] int ranks() const { return team.size(); }
};

}  // namespace weft::collectives
