#include "reports/html/legend.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace weft::reports::html {
namespace {

constexpr std::array<const char*, 7> outlines{
    "M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "M-3.2-3.2h6.4v6.4h-6.4z",
    "M0-4.4l4.4 7.6h-8.8z",
    "M0-4.6l4.6 4.6-4.6 4.6-4.6-4.6z",
    "M0 4.4l4.4-7.6h-8.8z",
    "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0M-3.7 0a3.7 3.7 0 1 1 7.4 0a3.7 3.7 0 1 1-7.4 0",
    "M-3-4.4l3 3 3-3 1.4 1.4-3 3 3 3-1.4 1.4-3-3-3 3-1.4-1.4 3-3-3-3z"};

}  // namespace

std::string nth_colour(std::size_t n) {
  return fmt::format("c{}", n % most_series);
}

Marker nth_marker(std::size_t n) {
  return static_cast<Marker>(n % static_cast<std::size_t>(Marker::ring));
}

Html marker_shapes() {
  Html shapes;
  for (std::size_t i = 0; i < outlines.size(); ++i) {
    shapes += element("path", {{"id", fmt::format("m{}", i)}, {"d", outlines.at(i)}});
  }
  return tag("svg", "shapes", tag("defs", shapes));
}

Html marker_at(Marker marker, double x, double y, const std::string& tip) {
  if (marker == Marker::none) return {};
  return element("use", {{"href", fmt::format("#m{}", static_cast<int>(marker))},
                         {"x", percent_of(x)},
                         {"y", percent_of(y)},
                         {"data-tip", tip}});
}

Html swatch(const std::string& colour) {
  return tag("i", "swatch " + colour, {});
}

void Legend::add(const std::string& name, const std::string& colour, Marker marker) {
  if (name.empty() || std::ranges::count(names_, name) > 0) return;
  names_.push_back(name);
  const Html key =
      marker == Marker::none ? swatch(colour) : tag("svg", colour, marker_at(marker, 0.5, 0.5, ""));
  entries_ += tag("li", key + name);
}

}  // namespace weft::reports::html
