#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reports/html/format.hpp"
#include "reports/html/markup.hpp"

namespace weft::reports::html {

/// Series differ in shape as well as in colour, for readers and printers without it.
enum class Marker : std::uint8_t { circle, square, triangle, diamond, wedge, ring, cross, none };

/// How many series one chart can tell apart.
inline constexpr std::size_t most_series = 8;

/// The class in the stylesheet, and the marker, of a chart's nth series.
std::string nth_colour(std::size_t n);
Marker nth_marker(std::size_t n);

/// A small square of a colour, for a table that is the key to a chart.
Html swatch(const std::string& colour);

struct Tick {
  double value = 0;
  std::string label;
};

struct Axis {
  enum class Spacing : std::uint8_t {
    from_zero,
    fitted,       ///< Linear, over only the range of the values.
    logarithmic,  ///< Or `fitted`, if a value is not positive or the range is narrow.
    exact,        ///< From zero to the largest value, as for the time in a step.
  };

  std::string title;
  Unit unit = Unit::plain;
  Spacing spacing = Spacing::from_zero;
  /// In order. If empty, round values are chosen.
  std::vector<Tick> ticks;
};

struct Point {
  double x = 0;
  /// A point without one, such as a case that failed, is marked along the top of the chart.
  std::optional<double> y;
  /// Shown on hovering, above the point's values.
  std::string name;
  /// A place on the page, such as "#case-3", to which a click on the point leads.
  std::string link;
  /// Such as "does not fit". Its marker is drawn hollow.
  std::string remark;
};

struct Series {
  enum class Line : std::uint8_t { none, solid, dashed, halo };

  /// For the legend. A line with neither this nor markers, among other series, only guides the eye:
  /// tips leave it out.
  std::string name;
  std::string colour = nth_colour(0);
  Marker marker = Marker::none;
  Line line = Line::solid;
  std::vector<Point> points;
};

/// A labelled line across a chart, such as a capacity.
struct Limit {
  double value = 0;
  std::string label;
  bool vertical = false;
};

/// Points and lines on two axes. assets/plots.js draws it.
struct Chart {
  Axis x;
  Axis y;
  /// Later ones are drawn on top.
  std::vector<Series> series;
  std::vector<Limit> limits;
  /// Gives both axes one range, and draws the line on which they are equal.
  bool diagonal = false;

  /// Nothing if no point has a value.
  [[nodiscard]] Html html() const;
};

/// A number as a chart's description holds it, without digits that no screen could show.
Value chart_number(double number);
/// The name by which assets/script.js knows a unit.
Value chart_unit(Unit unit);
Value chart_limit(const Limit& limit);

}  // namespace weft::reports::html
