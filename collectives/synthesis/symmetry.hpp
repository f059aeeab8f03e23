#pragma once

#include <vector>

#include "collectives/synthesis/network.hpp"

namespace weft::collectives::synthesis {

/// A turn of the ranks under which the network stays the same. It moves each rank `stride` ahead,
/// round a cycle of `length`: along a side of a torus, say, or through the rails of every node.
struct Rotation {
  int stride = 1;
  int length = 1;
  /// Where it takes each way.
  std::vector<Way> image;

  [[nodiscard]] int place(int rank) const { return rank / stride % length; }
  [[nodiscard]] int turned(int rank) const {
    return place(rank) + 1 < length ? rank + stride : rank - (length - 1) * stride;
  }
};

/// Rotations of which none moves what another does, so that they can be combined freely. They are
/// found from the graph alone, so a fault or a user's own graph needs nothing special.
std::vector<Rotation> find_rotations(const Network& network);

}  // namespace weft::collectives::synthesis
