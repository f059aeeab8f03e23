#include "workload/training/schedules/schedule.hpp"

#include <array>

namespace weft {

std::span<const Schedule> schedules() {
  static constexpr auto all = std::to_array<Schedule>({
      {.name = "1f1b", .order = one_f_one_b_order},
      {.name = "gpipe", .order = gpipe_order},
      {.name = "interleaved", .order = interleaved_order, .interleaves = true},
      {.name = "zero_bubble", .order = zero_bubble_order, .splits_backward = true},
  });
  return all;
}

}  // namespace weft
