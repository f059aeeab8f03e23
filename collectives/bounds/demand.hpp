#pragma once

#include <span>
#include <vector>

#include "collectives/plan/operation.hpp"
#include "core/cuts/cuts.hpp"

namespace weft::collectives {

/// What a collective must move across a cut, whatever the algorithm, over its size. Links carry
/// as much each way, so it is the greater of the two directions.
class Demand {
 public:
  Demand(const Collective& collective, int ranks);

  /// For each of `count` sets of ranks. `set_of` is by rank, and may be Parts::none.
  [[nodiscard]] std::vector<double> around(std::span<const int> set_of, int count) const;
  /// Of sends and receives. It refers to this.
  [[nodiscard]] Crossing crossing() const;

 private:
  struct Pair {
    int from;
    int to;
    double share;
  };

  [[nodiscard]] double around(int inside) const;
  [[nodiscard]] double most_across(std::span<const Side> sides) const;

  Operation operation_;
  int ranks_;
  /// Otherwise only the number of ranks on each side matters.
  bool by_pairs_;
  std::vector<Pair> pairs_;
};

}  // namespace weft::collectives
