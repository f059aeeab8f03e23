// The page of `weft run` for a service.

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "core/text.hpp"
#include "core/yaml.hpp"
#include "reports/html/chart.hpp"
#include "reports/html/costs.hpp"
#include "reports/html/pages.hpp"
#include "reports/html/pages/results.hpp"
#include "reports/html/pages/services.hpp"
#include "reports/html/perfetto.hpp"
#include "reports/html/what_if.hpp"
#include "reports/service_data.hpp"
#include "reports/text/bottleneck_text.hpp"

namespace weft::reports::html {
namespace {

constexpr std::array<const char*, 5> spread_keys{"mean", "p50", "p90", "p99", "max"};

/// Absent if that latency has none.
Data limit_on_latency(Data run, const Term& latency) {
  for (const Data& limit : run["limits"].items()) {
    if (limit["name"].text() + "_s" == latency.key) return limit;
  }
  return {};
}

void conclude_service(Data run, Page& page) {
  const std::vector<std::string> faults = service_shortcomings(run);
  if (!faults.empty()) {
    page.conclude(tag("b", "bad", "The service falls short") + ": " + join(faults, "; ") + ".");
  } else if (run["limits"].first().present()) {
    page.conclude(tag("b", "The service meets its limits") + ".");
  }
  page.conclude(fmt::format("{} answers {} in {}.",
                            service_verdict(run).empty() ? "The service" : "It",
                            counted(run["completed"].integer(), "request"),
                            show(run["duration_s"].number_or_zero(), Unit::seconds)));
  if (run["bottleneck"]["fault"].present()) {
    const BottleneckStory story = tell_bottleneck(run);
    page.conclude(tag("b", capitalised(story.subject)) + story.rest);
    for (const std::string& sentence : story.more) page.conclude(sentence);
  }
  page.conclude(longest_leg(run));
  page.conclude(conclude_what_if(run));
  if (const std::int64_t count = run["preemptions"].integer(); count > 0)
    page.conclude("A full cache causes " + tag("b", counted(count, "preemption")) + ".");
  if (const double reused = run["prefix_hit_rate"].number_or_zero(); reused > 0)
    page.conclude("The prefix cache holds " + show(reused, Unit::share) + " of the prompts.");
}

void add_service_figures(Data run, Page& page) {
  const auto time = [](Data figure) { return show(figure.number_or_zero(), Unit::seconds); };
  for (const Term& latency : service_latencies) {
    const Data spread = run[latency.key];
    if (const Data limit = limit_on_latency(run, latency); limit.present()) {
      page.figure(capitalised(limit_name(limit)), time(limit["value_s"]),
                  "the limit is " + time(limit["limit_s"]), limit["met"].is_false());
    } else if (spread["mean"].present() && (latency.key == "ttft_s" || latency.key == "tpot_s")) {
      page.figure(fmt::format("Mean {}", latency.title), time(spread["mean"]),
                  "p99 is " + time(spread["p99"]));
    }
  }
  page.figure("Throughput", output_rate.text(run),
              "output tokens/s, " + output_per_gpu.text(run) + " per GPU");
  if (run["limits"].first().present()) {
    page.figure("Goodput", goodput.text(run),
                "of " + show(run["requests_per_s"].number_or_zero(), Unit::plain) +
                    " requests/s are within the limits");
  }
  add_cost_figures(run, page);
  if (const std::int64_t rejected = run["rejected"].integer(); rejected > 0)
    page.figure("Rejected", with_commas(rejected), "left out of these figures", true);
  if (const std::int64_t failed = run["failed"].integer(); failed > 0)
    page.figure("Failed", with_commas(failed), "left out of these figures", true);
}

void add_latencies(Data run, Page& page) {
  Html panels;
  SortableTable table({"Latency", "Mean", "p50", "p90", "p99", "Most", "Limit", "What it is"});
  table.answer_in("p99");
  for (const Term& latency : service_latencies) {
    const Data spread = run[latency.key];
    if (!spread["mean"].present()) continue;
    Bars chart{.unit = Unit::seconds};
    std::vector<Cell> cells{{latency.title}};
    for (const char* key : spread_keys) {
      chart.bars.push_back({key, {{"", "c0", spread[key].number_or_zero()}}});
      cells.push_back(quantity(spread[key].number(), Unit::seconds));
    }
    const Data limit = limit_on_latency(run, latency);
    if (limit.present())
      chart.limit = Limit{limit["limit_s"].number_or_zero(), "limit on " + limit_name(limit)};
    cells.push_back(quantity(limit["limit_s"].number(), Unit::seconds));
    cells.push_back(prose(std::string(latency.meaning)));
    table.add(std::move(cells));
    panels +=
        panel(capitalised(fmt::format("{}: {}", latency.title, latency.meaning)), chart.html());
  }
  page.section("Latencies",
               "Over the requests that were served. p90 is the time that 90% of them stay within.",
               side_by_side(panels) + folded("As a table", table.html()));
}

void add_request_time(Data run, Page& page) {
  const std::vector<Segment> legs = request_segments(run);
  const double whole = mean_latency.of(run).value_or(0);
  SortableTable table({"Part", "Time", "Share", "What it is"});
  table.answer_in("Time");
  for (std::size_t i = 0; i < legs.size(); ++i) {
    if (legs[i].value <= 0) continue;
    table.add({{swatch(legs[i].colour) + legs[i].name},
               quantity(legs[i].value, Unit::seconds),
               quantity(legs[i].value / whole, Unit::share),
               prose(std::string(request_legs.at(i).meaning))});
  }
  page.section("Where a request's time goes",
               "The mean request. " + tag("code", "--requests-out FILE.csv") +
                   " writes these parts for each one.",
               whole_bar(legs, Unit::seconds) + table.html());
}

Series history_of(Data pool, const char* key, Series series) {
  const double interval = pool["history"]["interval_s"].number_or_zero();
  for (const Data& sample : pool["history"][key].items())
    series.points.push_back(
        {interval * static_cast<double>(series.points.size()), sample.number()});
  return series;
}

void add_histories(Data run, Page& page) {
  const Axis time{"time", Unit::seconds, Axis::Spacing::exact};
  const std::vector<Data> pools = run["pools"].items();
  for (const Data& pool : pools) {
    if (pool["history"]["running"].items().size() < 2) continue;  // one sample makes no line
    const Chart requests{.x = time,
                         .y = {"requests"},
                         .series = {history_of(pool, "running", {"running", "c0"}),
                                    history_of(pool, "waiting", {"waiting", "c1"})}};
    const Chart cache{.x = time,
                      .y = {"share of the cache", Unit::share},
                      .series = {history_of(pool, "cache_use", {"in use", "c2"})}};
    page.section(
        pools.size() > 1 ? "The " + pool["role"].text() + " pool over time" : "Over time",
        fmt::format("{}, sampled every {}. Requests are summed over the replicas, and cache use "
                    "is their mean.",
                    pool["layout"].text(),
                    show(pool["history"]["interval_s"].number_or_zero(), Unit::seconds)),
        side_by_side(panel("", requests.html()) + panel("", cache.html())));
  }
}

std::string colour_of_pool_part(const std::string& name, std::size_t place) {
  if (name == "idle") return "faint";
  if (name == "host") return "muted";
  return name == "contention" ? "worse" : nth_colour(place);
}

void add_pools(Data run, Page& page) {
  Bars chart{.unit = Unit::seconds};
  SortableTable table({"Pool", "GPUs", "Weights on a GPU", "Cache on a GPU", "Tokens in a cache",
                       "Peak cache use", "Mean batch", "Steps"});
  table.answer_in("Peak cache use");
  for (const Data& pool : run["pools"].items()) {
    Bar& bar = chart.bars.emplace_back(Bar{pool["layout"].text()});
    for (const Data& part : pool["breakdown_s"].items()) {
      bar.segments.push_back({part.key(), colour_of_pool_part(part.key(), bar.segments.size()),
                              part.number_or_zero()});
    }
    table.add({prose(pool["layout"].text()), quantity(pool["gpus"].number(), Unit::plain),
               quantity(pool["weight_bytes"].number(), Unit::bytes),
               quantity(pool["cache_bytes"].number(), Unit::bytes),
               quantity(pool["cache_tokens"].number(), Unit::plain),
               quantity(pool["peak_cache_use"].number(), Unit::share),
               quantity(pool["mean_batch"].number(), Unit::plain),
               quantity(pool["steps"].number(), Unit::plain)});
  }
  page.section("Where the GPUs' time goes", "The mean GPU of each pool, over the whole run.",
               chart.html() + table.html());
}

void add_trace(Data run, Page& page) {
  if (!run.at("details.page.trace").present()) return;
  page.section("Timeline",
               "Perfetto, a trace viewer that runs in the browser, shows each replica's steps, "
               "queue and cache, and each request's way through them.",
               perfetto_controls(run, {}, page) +
                   note(trace_left_out(run, run["duration_s"].number_or_zero())));
}

}  // namespace

std::string service_page(const Value& document) {
  const Data run(document);
  Page page("run", run["details"]["title"].text());
  for (const std::string& line : run["details"]["workload"].texts()) page.describe(line);
  page.describe(run["details"]["cluster"].text());
  warn_from(run, page);
  for (const auto add : {conclude_service, add_service_figures, add_latencies, add_request_time,
                         add_what_if, add_histories, add_trace, add_pools}) {
    add(run, page);
  }
  page.section("Scenario", "",
               folded("With every default filled in; it reruns to the same result",
                      tag("pre", to_yaml(run["scenario"].value()))));
  return page.str();
}

}  // namespace weft::reports::html
