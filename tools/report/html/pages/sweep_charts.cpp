#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include <fmt/core.h>

#include "core/text.hpp"
#include "tools/report/html/pages/sweep_grid.hpp"

namespace weft::html {
namespace {

constexpr std::size_t most_rows = 40;
constexpr std::size_t most_columns = 12;
constexpr std::size_t most_ticks = 12;
constexpr auto dots = Series::Line::none;

/// The step time, and the other metrics that tell the cases apart.
std::vector<Metric> metrics_to_draw(const SweepGrid& grid) {
  std::vector<Metric> chosen{step_time};
  if (grid.work_varies()) chosen.push_back(throughput);
  for (const Metric& metric : {peak_memory, mean_flow_time, cost}) {
    std::set<double> values;
    for (const SweptCase& each : grid.cases) {
      if (const auto value = metric.of(each.result())) values.insert(*value);
    }
    if (values.size() > 1) chosen.push_back(metric);
  }
  return chosen;
}

Axis axis_of(const Metric& metric) {
  return {std::string(metric.title), metric.unit()};
}

/// Ticks are the values as the study wrote them, since only it knows their unit.
Axis axis_of(const Dimension& dimension) {
  const std::vector<double>& sizes = dimension.sizes;
  const bool evenly_spaced =
      sizes.size() > 2 && sizes.back() - sizes[sizes.size() - 2] < 1.5 * (sizes[1] - sizes[0]);
  Axis axis{dimension.name, Unit::plain,
            evenly_spaced ? Axis::Spacing::fitted : Axis::Spacing::logarithmic};
  const std::size_t stride = (sizes.size() + most_ticks - 1) / most_ticks;
  for (std::size_t i = 0; i < sizes.size(); i += stride)
    axis.ticks.push_back({sizes[i], dimension.values[i]});
  return axis;
}

/// Marks the cases that have no result, or one that does not fit, over whatever else is drawn.
void mark_troubles(const SweepGrid& grid, const Dimension& x, const Metric& metric, Chart& chart) {
  Series too_large{"does not fit", "ink", Marker::ring, dots};
  Series invalid{"invalid", "muted", Marker::cross, dots};
  Series failed{"failed", "worse", Marker::cross, dots};
  for (std::size_t i = 0; i < grid.cases.size(); ++i) {
    const SweptCase& each = grid.cases[i];
    if (each.ran() && each.fits()) continue;
    Series& marks = each.ran() ? too_large : (each.status() == "invalid" ? invalid : failed);
    marks.points.push_back({x.sizes[x.of_case[i]], metric.of(each.result()),
                            each.name() + "\n" + shortened(each.fields["reason"].text(), 200)});
  }
  chart.series.insert(chart.series.end(), {too_large, invalid, failed});
}

/// One line for each value of `by`, or a single line if it is null.
Html lines(const SweepGrid& grid, const Dimension& x, const Dimension* by, const Metric& metric) {
  Chart chart{.x = axis_of(x), .y = axis_of(metric)};
  for (std::size_t n = 0; n < (by != nullptr ? by->values.size() : 1); ++n) {
    chart.series.push_back({by != nullptr ? by->name + " " + shortened(by->values[n], 40) : "",
                            nth_colour(n), nth_marker(n)});
  }
  for (std::size_t i = 0; i < grid.cases.size(); ++i) {
    const SweptCase& each = grid.cases[i];
    if (!each.ran()) continue;
    chart.series[by != nullptr ? by->of_case[i] : 0].points.push_back(
        {x.sizes[x.of_case[i]], metric.of(each.result()), each.name()});
  }
  for (Series& series : chart.series) std::ranges::stable_sort(series.points, {}, &Point::x);
  mark_troubles(grid, x, metric, chart);
  return chart.html();
}

/// For each value of a dimension, the cases that have it, best first.
std::vector<std::vector<SweptCase>> cases_by_value(const SweepGrid& grid, const Dimension& by) {
  std::vector<std::vector<SweptCase>> groups(by.values.size());
  for (std::size_t i = 0; i < grid.cases.size(); ++i)
    groups[by.of_case[i]].push_back(grid.cases[i]);
  for (auto& group : groups) std::ranges::stable_sort(group, {}, &SweptCase::standing);
  return groups;
}

/// Every case as a dot, and a line through the best at each value.
Html spread(const SweepGrid& grid, const Dimension& x) {
  Series all{"a case", "faint", Marker::circle, dots};
  Series best{"the best", "c0", Marker::circle};
  Series none{"no result", "muted", Marker::cross, dots};
  for (std::size_t value = 0; const auto& group : cases_by_value(grid, x)) {
    const double at = x.sizes[value++];
    for (const SweptCase& each : group) {
      if (each.ran()) all.points.push_back({at, each.time(), each.name()});
    }
    const SweptCase& first = group.front();
    if (!first.ran()) none.points.push_back({at, {}, first.name() + "\n" + first.status()});
    if (first.ran() && first.fits()) best.points.push_back({at, first.time(), first.name()});
  }
  return Chart{.x = axis_of(x),
               .y = {"step time", Unit::seconds, Axis::Spacing::logarithmic},
               .series = {all, best, none}}
      .html();
}

/// The best case at each value of a dimension that has no order.
Html best_by_value(const SweepGrid& grid, const Dimension& by) {
  Bars chart{.unit = Unit::seconds};
  for (std::size_t value = 0; const auto& group : cases_by_value(grid, by)) {
    if (value == most_rows) return chart.html() + note("The table has the rest.");
    Bar& bar = chart.bars.emplace_back(step_bar(by.values[value++], group.front().result()));
    if (!group.front().ran()) bar.remark = group.front().status();
  }
  return chart.html();
}

Html matrix_cell(const SweptCase* each, const SweptCase& best, double slowest) {
  if (each == nullptr) return tag("td", {});
  const std::string tip = each->name() + "\n" + shortened(each->fields["reason"].text(), 200);
  if (!each->ran()) {
    return element("td",
                   {{"class", each->status() == "failed" ? "void bad" : "void"}, {"data-tip", tip}},
                   each->status());
  }
  const Html time = show(each->time(), Unit::seconds);
  if (!each->fits())
    return element("td", {{"class", "void"}, {"data-tip", tip}},
                   time + tag("small", "does not fit"));
  // Differences of a few percent stay pale, however small the study's whole range is.
  const double heat = best.time() > 0 ? std::log(each->time() / best.time()) /
                                            std::log(std::max(1.5, slowest / best.time()))
                                      : 0;
  return element("td",
                 {{"class", each->time() == best.time() ? "hot best" : "hot"},
                  {"style", "--heat:" + percent_of(0.7 * heat)},
                  {"data-tip", tip}},
                 time + wrap("small", "", each->missed() ? "missed" : ""));
}

/// The best case for each pair of values. Nothing if that would not fit on a page.
Html matrix(const SweepGrid& grid, const Dimension& one, const Dimension& other) {
  const bool upright = other.values.size() >= one.values.size() ? other.values.size() > most_columns
                                                                : one.values.size() <= most_columns;
  const Dimension& down = upright ? other : one;
  const Dimension& across = upright ? one : other;
  if (down.values.size() > most_rows || across.values.size() > most_columns) return {};
  std::map<std::pair<std::size_t, std::size_t>, const SweptCase*> cells;
  for (std::size_t i = 0; i < grid.cases.size(); ++i) {
    const SweptCase*& cell = cells[{down.of_case[i], across.of_case[i]}];
    if (cell == nullptr || grid.cases[i].standing() < cell->standing()) cell = &grid.cases[i];
  }
  const SweptCase best = std::ranges::min(grid.cases, {}, &SweptCase::standing);
  double slowest = 0;
  for (const auto& [place, each] : cells)
    slowest = std::max(slowest, each->fits() ? each->time() : 0);

  Html head = tag("th", fmt::format("{} ↓  {} →", down.name, across.name));
  for (const std::string& value : across.values) head += tag("th", shortened(value, 40));
  Html body;
  for (std::size_t row = 0; row < down.values.size(); ++row) {
    Html line = tag("th", shortened(down.values[row], 40));
    for (std::size_t column = 0; column < across.values.size(); ++column) {
      line += matrix_cell(cells[{row, column}], best, slowest);
    }
    body += tag("tr", line);
  }
  return tag("div", "table",
             tag("table", "matrix", tag("thead", tag("tr", head)) + tag("tbody", body)));
}

/// Draws each metric against one numeric dimension, if the other has few enough values for lines.
Html trends(const SweepGrid& grid) {
  const Dimension* x = nullptr;
  const Dimension* by = nullptr;
  for (const Dimension& each : grid.dimensions) {
    if (each.numeric() && (x == nullptr || each.values.size() > x->values.size())) x = &each;
  }
  for (const Dimension& each : grid.dimensions) {
    if (&each != x) by = &each;
  }
  if (x == nullptr || grid.dimensions.size() > 2 ||
      (by != nullptr && by->values.size() > most_series))
    return {};
  Html panels;
  for (const Metric& metric : metrics_to_draw(grid))
    panels += panel("", lines(grid, *x, by, metric));
  return side_by_side(panels);
}

Html each_dimension(const SweepGrid& grid) {
  Html panels;
  for (const Dimension& each : grid.dimensions) {
    const std::string effect = each.effect ? ", worth " + show(*each.effect, Unit::factor) : "";
    const bool curve = each.numeric() && each.values.size() > 2;
    panels += panel(each.name + effect, curve ? spread(grid, each) : best_by_value(grid, each));
  }
  return side_by_side(panels);
}

/// Step time against what it is bought with.
Html trade_offs(const SweepGrid& grid) {
  Html panels;
  for (const Metric& metric : metrics_to_draw(grid)) {
    if (metric.field != peak_memory.field && metric.field != cost.field) continue;
    Series fits{"", "c0", Marker::circle, dots};
    Series too_large{"does not fit", "muted", Marker::ring, dots};
    for (const SweptCase& each : grid.cases) {
      if (const auto value = metric.of(each.result()))
        (each.fits() ? fits : too_large).points.push_back({*value, each.time(), each.name()});
    }
    panels +=
        panel("", Chart{.x = {std::string(metric.title), metric.unit(), Axis::Spacing::fitted},
                        .y = {"step time", Unit::seconds, Axis::Spacing::logarithmic},
                        .series = {too_large, fits}}
                      .html());
  }
  return side_by_side(panels);
}

}  // namespace

void add_sweep_charts(const SweepGrid& grid, Page& page) {
  if (std::ranges::none_of(grid.cases, &SweptCase::ran)) return;
  const std::vector<Dimension>& dimensions = grid.dimensions;
  const Html curves = trends(grid);
  page.section("Trends", "Hover over a point for its case.", curves);
  const Html table = dimensions.size() > 1 ? matrix(grid, dimensions[0], dimensions[1]) : Html();
  page.section("Step times",
               dimensions.size() > 2 ? "The best case for each pair of the two settings that "
                                       "matter most. Stronger colour is slower."
                                     : "Stronger colour is slower. The fastest is boxed.",
               table);
  if (!curves.empty()) return;
  if (dimensions.size() > 2 || (dimensions.size() == 2 && table.empty())) {
    page.section("Each setting",
                 "The best case at each value. A setting's worth is its slowest value over its "
                 "fastest with all else equal, on average.",
                 each_dimension(grid));
  }
  page.section("Trade-offs", "Each point is a case. Lower and further left is better.",
               trade_offs(grid));
}

}  // namespace weft::html
