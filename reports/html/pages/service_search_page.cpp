// The page of `weft search` for a service.

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "core/text.hpp"
#include "reports/html/chart.hpp"
#include "reports/html/costs.hpp"
#include "reports/html/pages.hpp"
#include "reports/html/pages/results.hpp"
#include "reports/html/pages/services.hpp"
#include "reports/service_data.hpp"

namespace weft::reports::html {
namespace {

/// The candidates, or else the one that comes closest.
std::vector<Data> deployments_of(Data search) {
  return search["closest"].present() ? std::vector{search["closest"]}
                                     : search["candidates"].items();
}

void conclude_deployments(Data search, Page& page) {
  const Data best = deployments_of(search).at(0);
  const Data result = best["result"];
  const bool found = !search["closest"].present();
  if (found) {
    page.conclude("The fewest GPUs found to meet the limits are " +
                  tag("b", with_commas(best["gpus"].integer())) + ", as " +
                  tag("b", best["layout"].text()) + ".");
  } else {
    page.conclude(tag("b", "bad", "No deployment meets the limits.") +
                  fmt::format(" In the closest ({}), {}.", best["layout"].text(),
                              join(service_shortcomings(result), "; ")));
  }
  page.conclude(describe_own_deployment(search));
  page.figure("GPUs", with_commas(best["gpus"].integer()),
              found ? "best of " + counted(search["counts"]["simulated"].integer(), "run")
                    : "in the closest",
              !found);
  for (const Data& limit : result["limits"].items()) {
    page.figure(capitalised(limit_name(limit)),
                show(limit["value_s"].number_or_zero(), Unit::seconds),
                "the limit is " + show(limit["limit_s"].number_or_zero(), Unit::seconds),
                limit["met"].is_false());
  }
  page.figure("Throughput", output_per_gpu.text(result), "output tokens/s per GPU");
  add_cost_figures(result, page);
}

Html deployment_table(Data search) {
  std::vector<Data> deployments = deployments_of(search);
  const std::vector<Data> limits = deployments.front()["result"]["limits"].items();
  const std::size_t ranked = search["candidates"].items().size();
  if (search["baseline"]["result"].present()) deployments.push_back(search["baseline"]);

  constexpr std::array columns{output_per_gpu, goodput, token_cost};
  std::vector<std::string> headings{"Rank", "Layout", "GPUs", "Limits"};
  for (const Data& limit : limits) headings.push_back(capitalised(limit_name(limit)));
  for (const Metric& metric : columns) headings.push_back(capitalised(std::string(metric.title)));
  SortableTable table(headings);
  table.answer_in("GPUs");
  for (std::size_t i = 0; i < deployments.size(); ++i) {
    const Data result = deployments[i]["result"];
    const char* whose = deployments[i].key() == "baseline" ? "the scenario's own: " : "";
    std::vector<Cell> cells{i < ranked ? quantity(i + 1, Unit::plain) : Cell{},
                            prose(whose + deployments[i]["layout"].text()),
                            quantity(result["gpus"].number(), Unit::plain), verdict_cell(result)};
    const std::size_t with_limits = cells.size() + limits.size();
    for (const Data& limit : result["limits"].items())
      cells.push_back(quantity(limit["value_s"].number(), Unit::seconds));
    cells.resize(with_limits);
    for (const Metric& metric : columns)
      cells.push_back(quantity(metric.of(result), metric.unit()));
    table.add(std::move(cells));
  }
  return table.html();
}

Point operating_point(Data point) {
  return {output_per_user.of(point).value_or(0), output_per_gpu.of(point),
          point["layout"].text() + "\n" + counted(point["concurrency"].integer(), "user")};
}

/// Layouts that reach the frontier take the colours first, since there are only so many.
std::vector<Series> layout_curves(Data search) {
  std::vector<Data> points = frontier_points(search);
  const std::vector<Data> all = search["operating_points"].items();
  points.insert(points.end(), all.begin(), all.end());
  std::vector<std::string> layouts;
  std::vector<Series> curves;
  for (const Data& point : points) {
    const std::string layout = point["layout"].text();
    if (std::ranges::count(layouts, layout) > 0) continue;
    const std::size_t n = layouts.size();
    layouts.push_back(layout);
    curves.push_back(n < most_series ? Series{layout, nth_colour(n), nth_marker(n)}
                                     : Series{"other layouts", "muted", Marker::ring});
  }
  for (const Data& point : all) {
    const auto place = std::ranges::find(layouts, point["layout"].text()) - layouts.begin();
    curves.at(place).points.push_back(operating_point(point));
  }
  return curves;
}

Html frontier_chart(Data search) {
  Chart chart{.x = {"output tokens/s per user"},
              .y = {"output tokens/s per GPU"},
              .series = layout_curves(search)};
  Series frontier{"the frontier", "faint", Marker::none, Series::Line::halo};
  SortableTable table({"Layout", "Users", "Tokens/s per user", "Tokens/s per GPU"});
  table.answer_in("Tokens/s per GPU");
  for (const Data& point : frontier_points(search)) {
    frontier.points.push_back(operating_point(point));
    table.add({prose(point["layout"].text()), quantity(point["concurrency"].number(), Unit::plain),
               quantity(output_per_user.of(point), Unit::plain),
               quantity(output_per_gpu.of(point), Unit::plain)});
  }
  chart.series.insert(chart.series.begin(), frontier);
  for (const Data& limit : deployments_of(search).front()["result"]["limits"].items()) {
    const double pace = 1 / limit["limit_s"].number_or_zero();
    // A limit far beyond every point would squeeze them all into a corner.
    const bool in_view = !frontier.points.empty() && pace < 2 * frontier.points.front().x;
    if (limit["name"].text() == "tpot" && in_view)
      chart.limits.push_back({pace, "the limit on TPOT", true});
  }
  return chart.html() + folded("The frontier as a table", table.html());
}

}  // namespace

std::string service_search_page(const Value& document) {
  const Data search(document);
  Page page("search", search["details"]["title"].text());
  const Data asked = deployments_of(search).at(0)["result"]["scenario"];
  page.describe(fmt::format("{} serves {} on {}", asked["workload"]["engine"]["preset"].text(),
                            asked["workload"]["model"]["name"].text(),
                            asked["cluster"]["preset"].text()));
  warn_from(search, page);
  conclude_deployments(search, page);
  page.section(
      "Deployments",
      "For each layout, the fewest replicas found to meet the limits. Click a heading to "
      "sort.",
      deployment_table(search) + folded("The best, as a scenario",
                                        wrap("pre", "", search["details"]["best_file"].text())));
  page.section("The frontier",
               "Each curve is a layout under more and more users, whatever the limits. Nothing "
               "tried gives more to both a user and a GPU than a point on the frontier.",
               frontier_chart(search));
  Bars requests{.unit = Unit::seconds};
  for (const Data& each : deployments_of(search))
    requests.bars.push_back(request_bar(each["layout"].text(), each["result"]));
  page.section("Where a request's time goes", "The mean request.", requests.html());
  return page.str();
}

}  // namespace weft::reports::html
