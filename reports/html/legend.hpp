#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "reports/html/markup.hpp"

namespace weft::reports::html {

/// Series differ in shape as well as in colour, for readers and printers without it.
enum class Marker : std::uint8_t { circle, square, triangle, diamond, wedge, ring, cross, none };

/// How many series one chart can tell apart.
inline constexpr std::size_t most_series = 8;

/// The class in the stylesheet, and the marker, of a chart's nth series.
std::string nth_colour(std::size_t n);
Marker nth_marker(std::size_t n);

Html swatch(const std::string& colour);

class Legend {
 public:
  /// A name that it already has is not added again.
  void add(const std::string& name, const std::string& colour);
  [[nodiscard]] Html html() const { return wrap("ul", "legend", entries_); }

 private:
  std::vector<std::string> names_;
  Html entries_;
};

}  // namespace weft::reports::html
