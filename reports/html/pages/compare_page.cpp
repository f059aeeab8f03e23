#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/text.hpp"
#include "reports/delays.hpp"
#include "reports/html/pages.hpp"
#include "reports/html/pages/results.hpp"
#include "reports/html/pages/services.hpp"
#include "reports/html/parts.hpp"
#include "reports/service_data.hpp"
#include "reports/text/bottleneck_text.hpp"
#include "reports/text/compare_text.hpp"

namespace weft::reports::html {
namespace {

using Results = std::span<const Data>;

/// What a result is ranked by.
Metric measure_of(Data comparison, Data entry) {
  const Data work = comparison["findings"]["works"].items().at(entry["work"].integer());
  return metric_for(work["measure"].value().text());
}

/// Of the first figure. There is none of zero.
std::optional<double> relative(double from, double to) {
  const double change = to / from - 1;
  return std::isfinite(change) ? std::optional(change) : std::nullopt;
}

bool both_have_breakdowns(Results pair) {
  return has_breakdown(pair[0]["result"]) && has_breakdown(pair[1]["result"]);
}

void add_changes(Results pair, Page& page) {
  for (const Metric& metric : metrics) {
    const auto from = metric.of(pair[0]["result"]);
    const auto to = metric.of(pair[1]["result"]);
    if (!from || !to) continue;
    const auto share = relative(*from, *to);
    std::string change_text =
        share ? show(*share, Unit::change) : show_signed(*to - *from, metric.unit());
    if (metric.unit() == Unit::share)
      change_text = show_signed(std::round(1000 * (*to - *from)) / 10, Unit::plain) + " points";
    page.figure(capitalised(std::string(metric.title)), change_text,
                show(*from, metric.unit()) + " → " + show(*to, metric.unit()));
  }
}

void add_compared_ends(Data comparison, Results results, Page& page) {
  const std::vector<Data> works = comparison["findings"]["works"].items();
  page.figure(
      "Results", with_commas(std::ssize(results)),
      works.size() == 1 ? "of the same work" : fmt::format("of {} kinds of work", works.size()));
  if (works.size() == 1) add_ends(comparison, page);
}

void add_differences(Results pair, Page& page) {
  Bars chart{.unit = Unit::seconds};
  SortableTable table(
      {"Part", pair[0]["label"].text(), pair[1]["label"].text(), "Difference", "In percent"});
  const auto add_row = [&table](const Html& name, double from, double to) {
    table.add({{name},
               quantity(from, Unit::seconds),
               quantity(to, Unit::seconds),
               {show_signed(to - from, Unit::seconds), to - from},
               quantity(relative(from, to), Unit::change)});
  };
  table.answer_in("Difference");
  const std::string_view parts = parts_field(pair);
  const std::vector<Segment> before = breakdown_segments(pair[0]["result"], parts);
  const std::vector<Segment> after = breakdown_segments(pair[1]["result"], parts);
  for (std::size_t i = 0; i < before.size(); ++i) {
    const double change = after[i].value - before[i].value;
    if (change != 0) {
      chart.bars.push_back(
          {after[i].name, {{"", after[i].colour, change}}, show_signed(change, Unit::seconds)});
    }
    if (before[i].value != 0 || after[i].value != 0) {
      add_row(swatch(after[i].colour) + after[i].name, before[i].value, after[i].value);
    }
  }
  add_row(tag("b", "whole step"), step_time.of(pair[0]["result"]).value_or(0),
          step_time.of(pair[1]["result"]).value_or(0));
  page.section("Differences", "From the first to the second. A bar to the left is less time.",
               chart.html() + table.html());
}

/// Against the first that does the same work. Nothing if it has no rival.
Cell against_first(Data comparison, Results results, Data entry) {
  const auto is_rival = [&](Data other) {
    return other["work"].integer() == entry["work"].integer();
  };
  if (std::ranges::count_if(results, is_rival) < 2) return {};
  const Metric measure = measure_of(comparison, entry);
  const Data first = *std::ranges::find_if(results, is_rival);
  return quantity(
      relative(measure.of(first["result"]).value_or(0), measure.of(entry["result"]).value_or(0)),
      Unit::change);
}

Html results_table(Data comparison, Results results, std::span<const std::string> keys) {
  std::vector<std::string> headings{"File"};
  // Beyond this, the settings have a table of their own.
  const std::size_t shown = keys.size() <= 4 ? keys.size() : 0;
  for (const std::string& key : keys.first(shown)) headings.push_back(short_key(key, keys));
  add_metric_headings(headings);
  const bool serves = is_service(results[0]["result"]);
  const bool is_one_work = comparison["findings"]["works"].items().size() == 1;
  headings.insert(headings.end(),
                  {"Lost to contention", "Bottleneck",
                   fmt::format("{} the first{}", serves ? "Latency against" : "Against",
                               is_one_work ? "" : " of its work")});
  SortableTable table(headings);
  table.answer_in(
      capitalised(std::string((serves ? mean_ttft : measure_of(comparison, results[0])).title)));
  for (const Data& entry : results) {
    std::vector<Cell> cells{setting(entry["file"].text())};
    for (const std::string& key : keys.first(shown))
      cells.push_back(setting(setting_text(entry["set"][key])));
    add_metric_cells(entry["result"], cells);
    const auto lost = contention_of(entry["result"]);
    cells.push_back(lost ? quantity(lost->seconds, Unit::seconds) : Cell{});
    cells.push_back({describe_bottleneck(entry["result"])});
    cells.push_back(against_first(comparison, results, entry));
    table.add(std::move(cells));
  }
  if (shown == keys.size()) return table.html();

  headings = {"Setting"};
  for (const Data& entry : results) headings.push_back(entry["file"].text());
  SortableTable settings(headings);
  for (const std::string& key : keys) {
    std::vector<Cell> cells{{key}};
    for (const Data& entry : results) cells.push_back(setting(setting_text(entry["set"][key])));
    settings.add(std::move(cells));
  }
  return table.html() + settings.html();
}

void add_compared_steps(Data comparison, Results results, Page& page) {
  // Steps and whole runs have no scale in common.
  const bool all_train = std::ranges::all_of(
      results, [&](Data entry) { return measure_of(comparison, entry) == wall_time; });
  const std::string_view parts = parts_field(results);
  Bars steps{.unit = Unit::seconds};
  for (const Data& entry : results) {
    steps.bars.push_back(
        time_bar(entry["label"].text(), entry["result"], all_train ? wall_time : step_time, parts));
  }
  for (const Data& work : comparison["findings"]["works"].items()) {
    for (const Data& place : work["too_large"].items())
      steps.bars.at(place.integer()).remark = "does not fit";
  }
  page.section("Where the time goes", guide_to_bars(results), steps.html());
  if (results.size() == 2 && both_have_breakdowns(results)) add_differences(results, page);
}

}  // namespace

std::string compare_page(const Value& document) {
  const Data comparison(document);
  const std::vector<Data> results = comparison["results"].items();
  const std::vector<std::string> keys = keys_in(results, "set");
  Page page("compare", fmt::format("{} side by side", counted(std::ssize(results), "result")));
  page.describe(keys.empty() ? "No setting differs"
                             : "They differ in " + shortened(join(keys), 300));
  warn_from(comparison, page);
  conclude_findings(comparison, {}, page);
  if (results.size() == 2) {
    add_changes(results, page);
  } else {
    add_compared_ends(comparison, results, page);
  }
  if (is_service(results.front()["result"])) {
    add_compared_services(results, page);
  } else {
    if (!keys.empty()) page.conclude(describe_ties(comparison));
    add_compared_steps(comparison, results, page);
  }
  page.section("Results", "Click a heading to sort.", results_table(comparison, results, keys));
  return page.str();
}

}  // namespace weft::reports::html
