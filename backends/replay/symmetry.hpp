#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backends/replay/wiring.hpp"

namespace weft {

/// A division into classes, numbered in the order of their first members.
struct Partition {
  std::vector<int> class_of;
  /// By class.
  std::vector<int> first_member;
  std::vector<int> size;

  [[nodiscard]] int classes() const { return static_cast<int>(size.size()); }
};

/// Classes in which every member relates in the same way to every other class, so that nothing in
/// a replay can tell the members apart.
struct Symmetry {
  Partition ranks;
  Partition meetings;
  Partition fluids;
  Partition links;
};

/// Finds the coarsest such classes. Gives up once no two ranks are alike, or if the search would
/// cost more than it could save.
std::optional<Symmetry> find_symmetry(const Wiring& wiring, std::span<const Code> codes);

}  // namespace weft
