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

/// NCCL returns at once from a collective of no bytes, and waits for no other rank. It does run
/// empty sends and receives, of which an uneven all-to-all is made too.
inline bool is_skipped(const Collective& collective) {
  return collective.size == Bytes() && collective.operation != Operation::sendrecv &&
         !collective.pair_sizes;
}

}  // namespace weft::collectives
