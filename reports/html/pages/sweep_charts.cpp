#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "core/divide.hpp"
#include "core/text.hpp"
#include "reports/html/pages/sweep_grid.hpp"

namespace weft::reports::html {
namespace {

constexpr std::size_t most_charted_values = 40;
constexpr std::size_t most_charted_settings = 8;
constexpr std::size_t most_ticks = 12;
/// What fits along an axis on a phone.
constexpr std::size_t most_label_characters = 36;
constexpr auto dots = Series::Line::none;

bool varies(const SweepGrid& grid, const Metric& metric) {
  std::set<double> values;
  for (const SweptCase* each : grid.cases) {
    if (const auto value = metric.of(each->result())) values.insert(*value);
  }
  return values.size() > 1;
}

/// For steps, their time and the other metrics that tell the cases apart.
std::vector<Metric> metrics_to_draw(const SweepGrid& grid) {
  if (grid.serves()) return {mean_ttft, tail_ttft, mean_tpot, tail_tpot, output_per_gpu, goodput};
  std::vector<Metric> chosen{grid.time};
  if (grid.time == wall_time) {
    chosen.push_back(campaign_goodput);
    if (varies(grid, step_time)) chosen.push_back(step_time);
  }
  // Otherwise it is only the time, upside down.
  if (!grid.has_one_work() || varies(grid, {"gpus", "GPUs"})) chosen.push_back(throughput);
  for (const Metric& metric :
       {peak_memory, mean_flow_time, cost, power, token_energy, token_cost}) {
    if (varies(grid, metric)) chosen.push_back(metric);
  }
  return chosen;
}

/// Values that have no size stand at equal distances.
std::vector<double> positions(const Dimension& dimension) {
  if (dimension.numeric()) return dimension.sizes;
  std::vector<double> places(dimension.values.size());
  std::iota(places.begin(), places.end(), 0.0);
  return places;
}

/// Ticks are the values as the study wrote them, since only it knows their unit.
Axis axis_of(const Dimension& dimension) {
  const std::vector<double> sizes = positions(dimension);
  const bool evenly_spaced =
      sizes.size() > 2 && sizes.back() - sizes[sizes.size() - 2] < 1.5 * (sizes[1] - sizes[0]);
  Axis axis{dimension.name, Unit::plain,
            evenly_spaced ? Axis::Spacing::fitted : Axis::Spacing::logarithmic};
  const std::size_t stride = divide_up(sizes.size(), most_ticks);
  for (std::size_t i = 0; i < sizes.size(); i += stride)
    axis.ticks.push_back({sizes[i], dimension.values[i]});
  return axis;
}

/// One for each value of `by`, or a single one if it is null. They have no points yet.
std::vector<Series> series_by(const Dimension* by, Series::Line line) {
  if (by == nullptr) return {{"", nth_colour(0), nth_marker(0), line}};
  std::vector<Series> all;
  for (const std::string& value : by->values) {
    const std::string name = (by->key.empty() ? "" : by->name + " ") + shortened(value, 40);
    all.push_back({name, nth_colour(all.size()), nth_marker(all.size()), line});
  }
  return all;
}

Html lines(const SweepGrid& grid, const Dimension& x, const Dimension* by, const Metric& metric) {
  // Different work may take times that are orders of magnitude apart.
  const bool is_wide = metric == grid.time && !grid.has_one_work();
  Chart chart{.x = axis_of(x),
              .y = {std::string(metric.title), metric.unit(),
                    is_wide ? Axis::Spacing::logarithmic : Axis::Spacing::from_zero},
              .series = series_by(by, Series::Line::solid)};
  Series invalid{"invalid", "muted", Marker::cross, dots};
  Series failed{"failed", "worse", Marker::cross, dots};
  for (std::size_t i = 0; i < grid.cases.size(); ++i) {
    const SweptCase& each = *grid.cases[i];
    if (!each.is_listed) continue;
    Series& without_result = each.status() == "invalid" ? invalid : failed;
    Series& own = each.ran() ? chart.series[by != nullptr ? by->of_case[i] : 0] : without_result;
    own.points.push_back(grid.sweep.point(each, x.sizes[x.of_case[i]], metric.of(each.result())));
  }
  for (Series& series : chart.series) std::ranges::stable_sort(series.points, {}, &Point::x);
  chart.series.insert(chart.series.end(), {invalid, failed});
  return chart.html();
}

/// For each value of a dimension, the best case that has it. The grid must have one kind of work.
SweptCases best_of_each_value(const SweepGrid& grid, const Dimension& by) {
  SweptCases best(by.values.size());
  for (std::size_t i = 0; i < grid.cases.size(); ++i) {
    const SweptCase*& so_far = best[by.of_case[i]];
    if (so_far == nullptr || grid.cases[i]->standing() < so_far->standing()) so_far = grid.cases[i];
  }
  return best;
}

/// The cases as dots, and a line through the best at each value.
Html spread(const SweepGrid& grid, const Dimension& x) {
  Series all{"a case", "faint", Marker::circle, dots};
  Series best{grid.serves() ? "the best within its limits" : "the best that fits", "c0",
              Marker::circle, x.numeric() ? Series::Line::solid : dots};
  const std::vector<double> places = positions(x);
  for (std::size_t i = 0; i < grid.cases.size(); ++i) {
    const SweptCase& each = *grid.cases[i];
    if (each.is_listed)
      all.points.push_back(grid.sweep.point(each, places[x.of_case[i]], each.time));
  }
  const SweptCases leaders = best_of_each_value(grid, x);
  for (std::size_t i = 0; i < leaders.size(); i += divide_up(leaders.size(), most_charted_values)) {
    if (leaders[i]->is_sound())
      best.points.push_back(grid.sweep.point(*leaders[i], places[i], leaders[i]->time));
  }
  return Chart{.x = axis_of(x),
               .y = {std::string(grid.time.title), Unit::seconds, Axis::Spacing::logarithmic},
               .series = {all, best}}
      .html();
}

/// The best case at each value of a dimension that has no order.
Html best_by_value(const SweepGrid& grid, const Dimension& by) {
  Bars chart{.unit = Unit::seconds};
  for (std::size_t value = 0; const SweptCase* best : best_of_each_value(grid, by)) {
    if (value == most_charted_values) return chart.html() + note("results.csv has the rest.");
    chart.bars.push_back({by.values[value++],
                          {{"", "c0", best->time}},
                          show(best->time, Unit::seconds),
                          best->remark(),
                          grid.sweep.link(*best)});
  }
  return chart.html();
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

std::string captioned(Data work, const std::string& caption) {
  const std::string label = describe_work(work["work"]);
  return label.empty() || caption.empty() ? label + caption
                                          : fmt::format("{}, with {}", caption, label);
}

Html each_dimension(const SweepGrid& grid, Data work) {
  Html panels;
  for (const Dimension& each :
       std::span(grid.dimensions).first(std::min(grid.dimensions.size(), most_charted_settings))) {
    const bool curve = each.numeric() || join(each.values).size() <= most_label_characters;
    panels +=
        panel(captioned(work, each.name), curve ? spread(grid, each) : best_by_value(grid, each));
  }
  return panels;
}

/// Nothing unless the two settings with the largest effects are both dimensions.
Html strongest_pair(const SweepGrid& grid, Data work) {
  const std::vector<Data> effects = work["effects"].items();
  if (effects.size() < 2) return {};
  std::vector<Dimension> pair;
  for (const Data& effect : std::span(effects).first(2)) {
    const std::vector<std::string> keys = effect["settings"].texts();
    const auto found = std::ranges::find_first_of(grid.dimensions, keys, {}, &Dimension::key);
    if (found != grid.dimensions.end()) pair.push_back(*found);
  }
  return panel(captioned(work, ""), sweep_matrix(grid, pair));
}

/// One metric against what it is bought with.
Html trade_off(const SweepGrid& grid, const Metric& metric, const Metric& gain) {
  if (!varies(grid, metric)) return {};
  const auto by = std::ranges::find_if(
      grid.dimensions, [](const Dimension& each) { return each.values.size() <= most_series; });
  const bool coloured = by != grid.dimensions.end();
  Chart chart{.x = {std::string(metric.title), metric.unit(), Axis::Spacing::fitted},
              .y = {std::string(gain.title), gain.unit(), Axis::Spacing::logarithmic},
              .series = series_by(coloured ? &*by : nullptr, dots)};
  for (std::size_t i = 0; i < grid.cases.size(); ++i) {
    const SweptCase& each = *grid.cases[i];
    const auto value = metric.of(each.result());
    if (!value || !each.is_listed) continue;
    chart.series[coloured ? by->of_case[i] : 0].points.push_back(
        grid.sweep.point(each, *value, gain.of(each.result())));
  }
  return chart.html();
}

/// Charts that rank, and so take one kind of work at a time.
void add_charts_of_works(Sweep& sweep, const Metric& measure, bool all_shown, Page& page) {
  Html settings;
  Html pairs;
  Html trades;
  for (const Data& work : sweep.charted_works()) {
    if (work["measure"].text() != measure.field) continue;
    const SweepGrid grid(sweep, sweep.cases_of(work), measure);
    if (!all_shown && grid.dimensions.size() > 1) {
      settings += each_dimension(grid, work);
      pairs += strongest_pair(grid, work);
      trades += panel(captioned(work, ""), trade_off(grid, peak_memory, measure));
    }
    if (!sweep.document["frontier"]["fields"][cost.field].present())
      trades += panel(captioned(work, ""), trade_off(grid, cost, measure));
  }
  page.section("Each setting", "The best case for each value, whatever the other settings are.",
               side_by_side(settings));
  page.section(
      "The two that matter most",
      fmt::format("The best {} for each pair of values. Stronger colour is slower.", measure.title),
      pairs);
  page.section("Trade-offs", "Each point is a case. Lower and further left is better.",
               side_by_side(trades));
}

/// Charts that hold every case, for those that are ranked by this measure or have no result.
void add_charts_of_measure(Sweep& sweep, const Metric& measure, Page& page) {
  SweptCases cases;
  for (const SweptCase& each : sweep.cases) {
    if (!each.ran() || each.measure == measure) cases.push_back(&each);
  }
  if (std::ranges::none_of(cases, &SweptCase::ran)) return;
  const SweepGrid grid(sweep, std::move(cases), measure);
  const Html curves = trends(grid);
  page.section("Trends", "Click a point for its case.", curves);
  const Html every_case = sweep_matrix(grid, grid.dimensions);
  const char* times = measure == wall_time ? "Times to train" : "Step times";
  page.section(grid.serves() ? "Mean latencies" : times,
               grid.has_one_work()
                   ? "Stronger colour is slower. The fastest is boxed, with any that tie."
                   : "Stronger colour is further behind the fastest at the same work, which is "
                     "boxed with any that tie.",
               every_case);
  add_charts_of_works(sweep, measure, !curves.empty() || !every_case.empty(), page);
  if (!grid.serves()) return;
  page.section("Speed against throughput",
               "Each point is a case. For one model and one shape of request, higher and further "
               "right is better.",
               trade_off(grid, output_per_user, output_per_gpu));
}

}  // namespace

void add_sweep_charts(Sweep& sweep, Page& page) {
  for (const Metric& measure : {step_time, wall_time, mean_latency})
    add_charts_of_measure(sweep, measure, page);
}

}  // namespace weft::reports::html
