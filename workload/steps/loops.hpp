#pragma once

#include <cstddef>
#include <span>

namespace weft::workload {

/// `count` back-to-back copies of the first `period` items of a sequence.
struct Loop {
  std::size_t period = 1;
  std::size_t count = 1;
};

/// The loop at the start of `items` that saves the most of them; one item once if none repeats.
Loop leading_loop(std::span<const int> items);

}  // namespace weft::workload
