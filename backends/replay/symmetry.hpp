#pragma once

#include <optional>
#include <span>

#include "backends/replay/wiring.hpp"
#include "core/partition.hpp"

namespace weft::backends {

/// Classes in which every member relates in the same way to every other class, so that nothing in
/// a replay can tell the members apart.
struct Symmetry {
  Partition ranks;
  Partition meetings;
  Partition fluids;
  Partition links;
};

/// Finds the coarsest such classes. Gives up once no two ranks are alike, or if the search would
/// cost more than it could save. The wiring must have no flows and no jitter.
std::optional<Symmetry> find_symmetry(const Wiring& wiring, std::span<const Code> codes);

}  // namespace weft::backends
