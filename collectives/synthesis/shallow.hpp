#pragma once

#include <vector>

#include "collectives/synthesis/packing.hpp"

namespace weft::collectives::synthesis {

/// One step in which every rank that has a chunk sends it to several others of its row.
struct Fan {
  /// The row, as a dimension of the team's grid.
  int size = 1;
  int stride = 1;
  /// It sends to the places that are so many ahead, and twice and thrice as many, up to `within`.
  int ahead = 1;
  int within = 1;

  bool operator==(const Fan&) const = default;
};

/// A way to reach all ranks in which each dimension of the grid takes up to `levels` steps, the
/// network's first. With no levels, there is one step to all.
std::vector<Fan> fans_for(const Team& team, int levels);

struct Shallow {
  int levels = 0;
  /// Of a broadcast or reduce: the root first deals the data out to one GPU for each of its NICs.
  bool on_every_rail = false;
};

/// Trees for small messages, whose time lies in steps and not on links. They therefore leave their
/// paths to the fabric's routing, and are the same whatever its links can carry.
Forest shallow_forest(const Team& team, const Collective& collective, const Shallow& shape);

}  // namespace weft::collectives::synthesis
