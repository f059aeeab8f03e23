#pragma once

#include <limits>
#include <vector>

#include "collectives/plan/schedule.hpp"
#include "collectives/synthesis/shallow.hpp"

namespace weft::collectives::synthesis {

/// A schedule that was made for one team's graph. The paths that it names are that team's.
struct Synthesis {
  /// Numbered as in Schedule.
  int chunks = 0;
  std::vector<std::vector<Message>> steps;
  /// The parts into which each rank's data are cut.
  int copies = 0;

  /// It refers to this.
  [[nodiscard]] Schedule schedule() const;
};

// These are for any operation but sendrecv, on two ranks or more, and do not depend on the size.

struct Packing {
  /// The most parts into which each rank's data are cut.
  int most_copies = std::numeric_limits<int>::max();
  /// Whether it leaves out the long links that it can do without.
  bool stays_near = false;
};

/// The one that loads the links least.
Synthesis synthesize(const Team& team, const Collective& collective, const Packing& packing);
/// One of few steps.
Synthesis synthesize_shallow(const Team& team, const Collective& collective, const Shallow& shape);

/// Whether `stays_near` would make a difference.
bool has_needless_long_links(const Team& team);

/// No schedule that only GPUs copy and add is quicker, after the overheads on links.
Time least_time(const Team& team, const Collective& collective);

}  // namespace weft::collectives::synthesis
