#pragma once

#include <memory>
#include <vector>

#include "collectives/plan/pattern.hpp"
#include "collectives/plan/protocol.hpp"

namespace weft::collectives {

class Algorithm;

/// How the library runs one collective.
struct Choice {
  const Algorithm* algorithm = nullptr;
  Protocol protocol = Protocol::simple;
  int channels = 1;

  bool operator==(const Choice&) const = default;
};

/// A wait, after which each fluid of the pattern's phase moves `bytes` per connection. The phase
/// ends with its last fluid.
struct LoadPhase {
  Time delay;
  double bytes = 0;
  Efficiency efficiency;
  /// Per connection: from the copy rate, or from latency that the pipeline cannot hide.
  Rate cap = Rate::unlimited();
  /// The rate without contention, and the link that sets it unless the cap does.
  Bottleneck alone;
  /// In the pattern: the hop whose buffer holds the phase back, if one does.
  const RemoteHop* starved = nullptr;
  /// The round trips that its bytes need, or zero if its links are slower than that.
  Time buffers_busy;

  [[nodiscard]] Time time_alone() const { return delay + transfer_time(bytes, alone.rate); }
};

/// A plan's load form: what a collective asks of the links, at a cost linear in its ranks.
struct Load {
  Collective collective;
  Choice choice;
  std::shared_ptr<const Pattern> pattern;
  /// One for each phase of the pattern.
  std::vector<LoadPhase> phases;
  /// What each connection may have in flight.
  Bytes buffer;

  /// The first hop whose buffer holds a phase back, or null.
  [[nodiscard]] const RemoteHop* starved() const {
    for (const LoadPhase& phase : phases) {
      if (phase.starved != nullptr) return phase.starved;
    }
    return nullptr;
  }
  [[nodiscard]] Time time_alone() const {
    Time total;
    for (const LoadPhase& phase : phases) total += phase.time_alone();
    return total;
  }
};

}  // namespace weft::collectives
