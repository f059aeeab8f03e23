#include "reports/html/chart.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/field.hpp"
#include "core/text.hpp"

namespace weft::reports::html {
namespace {

constexpr auto unit_names = std::to_array<std::string_view>(
    {"plain", "seconds", "bytes", "rate", "share", "change", "factor", "watts", "joules"});
constexpr auto spacing_names =
    std::to_array<std::string_view>({"from_zero", "fitted", "logarithmic", "exact"});
constexpr auto line_names = std::to_array<std::string_view>({"none", "solid", "dashed", "halo"});
constexpr auto marker_names = std::to_array<std::string_view>(
    {"circle", "square", "triangle", "diamond", "wedge", "ring", "cross", "none"});

Value description(const Tick& tick) {
  Value fields = Value::map();
  fields.set("value", chart_number(tick.value));
  fields.set("label", tick.label);
  return fields;
}

/// [x, y, name, link, remark], as far as it has them: a page may have many thousands.
Value description(const Point& point) {
  Value fields = Value::list();
  fields.push(chart_number(point.x));
  fields.push(point.y ? chart_number(*point.y) : Value());
  std::vector<std::string_view> texts{point.name, point.link, point.remark};
  while (!texts.empty() && texts.back().empty()) texts.pop_back();
  for (const std::string_view text : texts) fields.push(text);
  return fields;
}

/// A bare number is a point straight above or below the one before, as in a curve of steps.
Value description(const std::vector<Point>& points) {
  Value list = Value::list();
  for (std::optional<double> x; const Point& point : points) {
    Value fields = description(point);
    const bool bare = point.x == x && point.y && fields.children().size() == 2;
    list.push(std::move(bare ? fields.children().back() : fields));
    x = point.x;
  }
  return list;
}

Value description(const Axis& axis) {
  Value fields = Value::map();
  fields.set("title", axis.title);
  fields.set("unit", chart_unit(axis.unit));
  fields.set("spacing", name_in(spacing_names, axis.spacing));
  Value& ticks = fields.set("ticks", Value::list());
  for (const Tick& tick : axis.ticks) ticks.push(description(tick));
  return fields;
}

Value description(const Series& series) {
  Value fields = Value::map();
  fields.set("name", series.name);
  fields.set("colour", series.colour);
  fields.set("marker", name_in(marker_names, series.marker));
  fields.set("line", name_in(line_names, series.line));
  fields.set("points", description(series.points));
  return fields;
}

}  // namespace

std::string nth_colour(std::size_t n) {
  return fmt::format("c{}", n % most_series);
}

Marker nth_marker(std::size_t n) {
  return static_cast<Marker>(n % static_cast<std::size_t>(Marker::ring));
}

Html swatch(const std::string& colour) {
  return tag("i", "swatch " + colour, {});
}

Value chart_number(double number) {
  return to_number(fmt::format("{:.10g}", number)).value_or(number);
}

Value chart_limit(const Limit& limit) {
  Value fields = description(Tick{limit.value, limit.label});
  fields.set("axis", limit.vertical ? "x" : "y");
  return fields;
}

Value chart_unit(Unit unit) {
  return name_in(unit_names, unit);
}

Html Chart::html() const {
  const auto has_value = [](const Series& each) {
    return std::ranges::any_of(each.points, [](const Point& point) { return point.y.has_value(); });
  };
  if (std::ranges::none_of(series, has_value)) return {};
  Value fields = Value::map();
  fields.set("x", description(x));
  fields.set("y", description(y));
  Value& all = fields.set("series", Value::list());
  for (const Series& each : series) {
    if (!each.points.empty()) all.push(description(each));
  }
  Value& lines = fields.set("limits", Value::list());
  for (const Limit& limit : limits) lines.push(chart_limit(limit));
  fields.set("diagonal", diagonal);
  return tag("div", "chart", Html::json(fields) + tag("div", "frame plot", {}));
}

}  // namespace weft::reports::html
