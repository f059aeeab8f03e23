#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reports/html/axis.hpp"
#include "reports/html/legend.hpp"

namespace weft::reports::html {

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
