#include "core/wall_time.hpp"

#include <cmath>

#include <fmt/core.h>

namespace weft::inline core {

std::string roughly(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", std::ceil(seconds));
  if (seconds < 100 * 60) return fmt::format("{:.0f} min", seconds / 60);
  return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace weft::inline core
