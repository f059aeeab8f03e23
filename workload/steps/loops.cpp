#include "workload/steps/loops.hpp"

#include <algorithm>

namespace weft::workload {

Loop leading_loop(std::span<const int> items) {
  Loop best;
  for (std::size_t period = 1; 2 * period <= items.size(); ++period) {
    const auto shifted = items.subspan(period);
    const auto matched =
        static_cast<std::size_t>(std::ranges::mismatch(shifted, items).in1 - shifted.begin());
    const std::size_t repeats = matched / period;
    if (repeats * period > (best.count - 1) * best.period) best = {period, repeats + 1};
    // A longer period would be a multiple of this one, or could not fit twice.
    if (2 * (best.count - 1) * best.period >= items.size()) break;
  }
  return best;
}

}  // namespace weft::workload
