#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reports/html/chart.hpp"

namespace weft::reports::html {

struct Segment {
  /// For the legend. May be empty.
  std::string name;
  std::string colour;
  double value = 0;
};

struct Bar {
  std::string label;
  std::vector<Segment> segments;
  /// Written after the bar. If it and the remark are empty, the sum of the segments is.
  std::string text;
  /// Such as "does not fit". Its bar is drawn faint.
  std::string remark;
  /// A place on the page, such as "#case-3", to which a click on the bar or its label leads.
  std::string link;
};

/// Labelled horizontal bars on one scale, each a stack of segments. Negative values spread
/// to the left. assets/bars.js draws them.
struct Bars {
  Unit unit = Unit::plain;
  std::vector<Bar> bars;
  std::optional<Limit> limit;
  /// The scale reaches at least this, so that several charts can share one.
  double longest = 0;

  /// Nothing if there are no bars.
  [[nodiscard]] Html html() const;
};

/// What explains a bar's colours.
enum class Key : std::uint8_t { table_below, legend };

/// One bar of the page's width, divided into shares that are named where there is room.
Html whole_bar(const std::vector<Segment>& segments, Unit unit, Key key = Key::table_below);

}  // namespace weft::reports::html
