#include "reports/html/pages/accuracy_charts.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include <fmt/core.h>

#include "core/text.hpp"
#include "reports/html/chart.hpp"
#include "reports/html/page.hpp"

namespace weft::reports::html {
namespace {

using Rows = std::span<const AccuracyRow>;

constexpr auto logarithmic = Axis::Spacing::logarithmic;
constexpr std::size_t most_open_curves = 6;
constexpr std::size_t most_curves = 200;

std::string tip_of(const AccuracyRow& row) {
  if (row.curve.empty()) return row.name;
  return fmt::format("{}\n{}, {}", row.name, row.curve, show(row.bytes, Unit::bytes));
}

/// The rows as they were before any fit, those that do not count, and those that do.
std::vector<Series> scatter(Rows rows,
                            const std::function<Point(const AccuracyRow&, double)>& place) {
  const bool fitted = rows.front().before_s.has_value();
  std::vector<Series> series{{"before the fit", "faint", Marker::square, Series::Line::none},
                             {"not scored", "c1", Marker::triangle, Series::Line::none},
                             {fitted ? "fitted" : "", "c0", Marker::circle, Series::Line::none}};
  for (const AccuracyRow& row : rows) {
    if (!row.measured_s) continue;
    if (row.before_s) series[0].points.push_back(place(row, *row.before_s));
    if (row.predicted_s) series[row.scored ? 2 : 1].points.push_back(place(row, *row.predicted_s));
  }
  if (!fitted && !series[1].points.empty()) series[2].name = "scored";
  return series;
}

/// `algorithms` lists those met so far, so that each has one colour in every panel.
Html curve(std::vector<const AccuracyRow*> rows, std::vector<std::string>& algorithms) {
  std::ranges::stable_sort(rows, {}, &AccuracyRow::bytes);
  Chart chart{.x = {"size", Unit::bytes, logarithmic}, .y = {"bus bandwidth", Unit::rate}};
  Series before{"before the fit", "muted", Marker::none, Series::Line::dashed};
  Series line{.colour = "faint"};
  Series measured{"measured", "ink", Marker::ring, Series::Line::none};
  for (const AccuracyRow* row : rows) {
    const auto error = row->error_of(row->predicted_s);
    const std::string details =
        "\n" + row->name + (error ? "\nerror in time: " + show(*error, Unit::change) : "");
    const auto at = [&](double seconds) {
      return Point{row->bytes, row->bus_bytes / seconds, details, "#" + row->id};
    };
    if (row->before_s) before.points.push_back({row->bytes, row->bus_bytes / *row->before_s});
    if (row->measured_s) measured.points.push_back(at(*row->measured_s));
    if (row->predicted_s.value_or(0) == 0) continue;
    auto series = std::ranges::find(chart.series, row->algorithm, &Series::name);
    if (series == chart.series.end()) {
      const std::size_t n = std::ranges::find(algorithms, row->algorithm) - algorithms.begin();
      if (n == algorithms.size()) algorithms.push_back(row->algorithm);
      series = chart.series.insert(
          series, {row->algorithm, nth_colour(n), nth_marker(n), Series::Line::none});
    }
    series->points.push_back(at(*row->predicted_s));
    series->points.back().name.insert(0, "predicted");
    line.points.push_back({row->bytes, series->points.back().y});
  }
  chart.series.insert(chart.series.begin(), {before, line});
  chart.series.push_back(measured);
  return chart.html();
}

}  // namespace

Html time_scatter(Rows rows) {
  const auto place = [](const AccuracyRow& row, double predicted) {
    return Point{row.measured_s.value_or(0), predicted, tip_of(row), "#" + row.id};
  };
  return Chart{.x = {"measured", Unit::seconds, logarithmic},
               .y = {"predicted", Unit::seconds, logarithmic},
               .series = scatter(rows, place),
               .diagonal = true}
      .html();
}

Html error_scatter(Rows rows) {
  const bool by_size = !rows.front().curve.empty();
  const auto place = [by_size](const AccuracyRow& row, double predicted) {
    return Point{by_size ? std::max(1.0, row.bytes) : row.measured_s.value_or(0),
                 row.error_of(predicted), tip_of(row), "#" + row.id};
  };
  return Chart{.x = by_size ? Axis{"size", Unit::bytes, logarithmic}
                            : Axis{"measured", Unit::seconds, logarithmic},
               .y = {"error", Unit::change},
               .series = scatter(rows, place),
               .limits = {{0}}}
      .html();
}

Html memory_scatter(Rows rows) {
  Series series{.marker = Marker::circle, .line = Series::Line::none};
  for (const AccuracyRow& row : rows) {
    if (!row.measured_memory_bytes || !row.predicted_memory_bytes) continue;
    series.points.push_back(
        {*row.measured_memory_bytes, row.predicted_memory_bytes, row.name, "#" + row.id});
  }
  return Chart{.x = {"measured", Unit::bytes},
               .y = {"predicted", Unit::bytes},
               .series = {series},
               .diagonal = true}
      .html();
}

Html bandwidth_curves(Rows rows) {
  std::map<std::pair<std::string, std::string>, std::size_t> positions;
  std::vector<std::vector<const AccuracyRow*>> curves;
  for (const AccuracyRow& row : rows) {
    if (row.bus_bytes == 0) continue;
    const auto [entry, is_new] = positions.try_emplace({row.series, row.curve}, curves.size());
    if (is_new) curves.emplace_back();
    curves[entry->second].push_back(&row);
  }
  std::vector<std::string> algorithms;
  Html open;
  Html rest;
  const std::size_t drawn = std::min(most_curves, curves.size());
  for (std::size_t i = 0; i < drawn; ++i) {
    const AccuracyRow& first = *curves[i].front();
    const auto namesakes = std::ranges::count_if(
        curves, [&](const auto& other) { return other.front()->curve == first.curve; });
    (i < most_open_curves ? open : rest) +=
        panel(namesakes > 1 ? fmt::format("{} ({})", first.curve, first.series) : first.curve,
              curve(curves[i], algorithms));
  }
  if (rest.empty()) return side_by_side(open);
  std::string more = counted(static_cast<std::int64_t>(drawn - most_open_curves), "more curve");
  if (drawn < curves.size()) more += fmt::format(", of {} in all", curves.size());
  return side_by_side(open) + folded(more, side_by_side(rest));
}

}  // namespace weft::reports::html
