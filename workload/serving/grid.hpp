#pragma once

#include <algorithm>
#include <bit>

namespace weft::workload {

/// Whole numbers from 1 at which a cost is worked out, so that it can be interpolated between them.
/// They are every number at first, and then 2 to the power `Bits` in each doubling.
template <int Bits>
struct Grid {
  /// `share` of the way from the point `index` to the next.
  struct Place {
    int index = 0;
    double share = 0;

    /// Asks for the next point only if it counts.
    template <class At>
    [[nodiscard]] double blend(const At& at) const {
      const double low = at(index);
      return share == 0 ? low : low + share * (at(index + 1) - low);
    }
  };

  static constexpr int point(int index) {
    const int shift = ((index + 1) >> Bits) - 1;
    return shift <= 0 ? index + 1 : (index + 1 - (shift << Bits)) << shift;
  }

  static constexpr Place locate(double value) {
    if (value <= 1) return {};
    const auto whole = static_cast<unsigned>(value);
    const int shift = std::max(0, static_cast<int>(std::bit_width(whole)) - Bits - 1);
    const unsigned steps = whole >> shift;
    return {(shift << Bits) + static_cast<int>(steps) - 1,
            (value - (steps << shift)) / (1U << shift)};
  }
};

/// For the tokens of a step, whose cost has a bend where arithmetic overtakes reading.
using TokenGrid = Grid<2>;

}  // namespace weft::workload
