#include "reports/html/legend.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace weft::reports::html {

std::string nth_colour(std::size_t n) {
  return fmt::format("c{}", n % most_series);
}

Marker nth_marker(std::size_t n) {
  return static_cast<Marker>(n % static_cast<std::size_t>(Marker::ring));
}

Html swatch(const std::string& colour) {
  return tag("i", "swatch " + colour, {});
}

void Legend::add(const std::string& name, const std::string& colour) {
  if (name.empty() || std::ranges::count(names_, name) > 0) return;
  names_.push_back(name);
  entries_ += tag("li", swatch(colour) + name);
}

}  // namespace weft::reports::html
