#include "reports/html/chart.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>

#include <fmt/core.h>

#include "core/field.hpp"

namespace weft::reports::html {
namespace {

constexpr double resolution = 2000;
constexpr std::array<std::string_view, 4> line_classes{"", "line", "line dashed", "line halo"};

struct Range {
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();

  void include(double value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
};

std::string reading(const Axis& axis, double value) {
  const auto tick = std::ranges::find(axis.ticks, value, &Tick::value);
  return fmt::format("{}: {}", axis.title,
                     tick != axis.ticks.end() ? tick->label : show(value, axis.unit));
}

class Plot {
 public:
  Plot(const Chart& chart, Range across, Range up)
      : chart_(chart), x_(chart.x, across.least, across.most), y_(chart.y, up.least, up.most) {}

  [[nodiscard]] Html html() const {
    Html marks = x_.along_bottom() + y_.along_left();
    if (chart_.diagonal) marks += segment("limit", 0, 1, 1, 0);
    for (const Series& series : chart_.series) {
      marks += tag("g", "series " + series.colour, line(series) + markers(series));
    }
    for (const Limit& limit : chart_.limits) marks += draw(limit);
    return element(
        "svg", {{"role", "img"}, {"aria-label", chart_.y.title + " by " + chart_.x.title}}, marks);
  }

 private:
  [[nodiscard]] Html line(const Series& series) const {
    if (series.line == Series::Line::none) return {};
    std::string path;
    for (const Point& point : series.points) {
      if (!point.y) continue;
      path += fmt::format("{}{:.0f} {:.0f}", path.empty() ? 'M' : ' ', resolution * x_.at(point.x),
                          resolution * (1 - y_.at(*point.y)));
    }
    return stretched(resolution, resolution,
                     element("path", {{"class", std::string(name_in(line_classes, series.line))},
                                      {"d", path},
                                      {"data-tip", series.name}}));
  }

  /// Of points that would hide each other only the first is drawn, which bounds the page's size.
  [[nodiscard]] Html markers(const Series& series) const {
    if (series.marker == Marker::none) return {};
    Html marks;
    std::set<std::pair<long, long>> taken;
    for (const Point& point : series.points) {
      const double x = x_.at(point.x);
      const double y = point.y ? 1 - y_.at(*point.y) : -0.035;
      if (!taken.emplace(std::lround(200 * x), std::lround(120 * y)).second) continue;
      std::string tip = point.name.empty() ? series.name : point.name;
      tip += (tip.empty() ? "" : "\n") + reading(chart_.x, point.x);
      if (point.y) tip += "\n" + reading(chart_.y, *point.y);
      marks += marker_at(series.marker, x, y, tip);
    }
    return marks;
  }

  [[nodiscard]] Html draw(const Limit& limit) const {
    const double at = limit.vertical ? x_.at(limit.value) : 1 - y_.at(limit.value);
    return limit.vertical ? segment("limit", at, 0, at, 1) : segment("limit", 0, at, 1, at);
  }

  const Chart& chart_;
  Scale x_;
  Scale y_;
};

}  // namespace

Html Chart::html() const {
  Range across;
  Range up;
  Legend legend;
  for (const Series& each : series) {
    const char* stroke = each.line == Series::Line::dashed ? " stroke dashed" : " stroke";
    const bool thin = each.marker == Marker::none && each.line != Series::Line::halo;
    if (!each.points.empty())
      legend.add(each.name, each.colour + (thin ? stroke : ""), each.marker);
    for (const Point& point : each.points) {
      across.include(point.x);
      if (point.y) up.include(*point.y);
    }
  }
  if (up.least > up.most) return {};
  for (const Limit& limit : limits) {
    (limit.vertical ? across : up).include(limit.value);
    legend.add(limit.label, limit.vertical ? "limit" : "ink stroke dashed");
  }
  if (diagonal) {
    across.include(up.least);
    across.include(up.most);
    up = across;
  }
  return tag("div", "chart",
             legend.html() + tag("p", "y-title", y.title) +
                 tag("div", "plot", Plot(*this, across, up).html()) + tag("p", "x-title", x.title));
}

}  // namespace weft::reports::html
