#include "models/sharding/require_divides.hpp"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "core/text.hpp"

namespace weft::models {

void require_divides(const Field& field, std::int64_t value, std::int64_t whole,
                     const std::string& what, std::int64_t factor) {
  if (whole % (value * factor) == 0) return;
  std::vector<std::string> nearest;
  if (whole % factor == 0) {
    const std::int64_t room = whole / factor;
    std::int64_t below = std::min(value, room);
    while (room % below != 0) --below;
    nearest.push_back(std::to_string(below));
    for (std::int64_t above = value; above <= std::min(room, 64 * value); ++above) {
      if (room % above != 0) continue;
      nearest.push_back(std::to_string(above));
      break;
    }
  }
  field.fail(fmt::format("{}={} does not divide {}{}", field.key(), value, what,
                         nearest.empty() ? "" : "; try " + join(nearest, " or ")));
}

}  // namespace weft::models
