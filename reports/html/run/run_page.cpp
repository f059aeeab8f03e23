#include <algorithm>

#include <fmt/core.h>

#include "core/result_document.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"
#include "reports/html/pages.hpp"
#include "reports/html/parts.hpp"
#include "reports/html/run/sections.hpp"
#include "reports/html/table.hpp"
#include "reports/html/what_if.hpp"
#include "reports/text/packet_text.hpp"
#include "reports/text/run_text.hpp"

namespace weft::reports::html {
namespace {

std::string meaning_of(const Part& part, const Run& run) {
  if (part.name == "compute") {
    const std::string kernels = describe_kernels(run);
    return kernels.empty() ? "kernels" : kernels;
  }
  if (part.name == "optimizer") return "updating the weights";
  if (part.name == "host") return "waiting for the CPU";
  if (part.name == "pipeline_bubble") return "waiting for another stage";
  return std::string(part.phrase);
}

void add_breakdown(const Run& run, Page& page) {
  if (run.step_time() == Time() || run["critical_path_s"]["other"].time() == run.step_time())
    return;
  const std::string rank = capitalised(run.name_of(run["busiest_rank"]));
  const auto seconds = [](Time time) {
    return time > Time() ? quantity(time.seconds(), Unit::seconds) : Cell{};
  };
  SortableTable table(
      {"Part", "Critical path", "Share", rank, "Hidden there under compute", "What it is"});
  for (const Part& part : all_parts) {
    const Time on_path = run["critical_path_s"][part.name].time();
    const Time time = run.has_breakdown() ? run.exposed(part.name) : Time();
    const Time hidden = run.has_breakdown() ? run.hidden(part.name) : Time();
    if (on_path + time + hidden == Time()) continue;
    table.add({{swatch(part.colour()) + part.label()},
               seconds(on_path),
               on_path > Time() ? quantity(run.share_of_step(on_path), Unit::share) : Cell{},
               seconds(time),
               seconds(hidden),
               prose(meaning_of(part, run))});
  }
  Html guide =
      "The critical path is the chain of kernels and transfers, across all ranks, in which each "
      "waits for the last.";
  Html bars =
      panel("Critical path", whole_bar(breakdown_segments(run, "critical_path_s"), Unit::seconds));
  if (run.has_breakdown()) {
    guide += fmt::format(
        " {} has the most compute, and its communication counts only while compute waits for it.",
        rank);
    bars += panel(rank, whole_bar(breakdown_segments(run), Unit::seconds));
  }
  table.answer_in("Critical path");
  page.section("Where the time goes", guide, bars + table.html());
}

void add_gains(const Run& run, Page& page) {
  add_what_if(run, page);
}

void add_jobs(const Run& run, Page& page) {
  Bars chart{.unit = Unit::seconds};
  SortableTable table({"Job", "Start", "Time", "Alone", "Slowdown", "Tokens/s per GPU", "MFU",
                       "Peak memory", "Energy of a token", "Cost of a million"});
  for (const Data& job : run["jobs"].items()) {
    const double time = job["step_time_s"].number_or_zero();
    const double alone = std::min(time, job["time_alone_s"].number_or_zero());
    chart.bars.push_back({job["name"].text(),
                          {{"before it starts", "faint", job["start_s"].number_or_zero()},
                           {"its time alone", "c0", alone},
                           {"lost to other jobs", "worse", time - alone}}});
    std::vector<Cell> cells{{job["name"].text()}};
    for (const std::string_view field :
         {"start_s", "step_time_s", "time_alone_s", "slowdown", "tokens_per_s_per_gpu", "mfu",
          "peak_memory_bytes", "energy_per_token_j", "cost_per_million_tokens"}) {
      cells.push_back(
          quantity(job[field].number(), field == "slowdown" ? Unit::factor : unit_of_field(field)));
    }
    table.add(std::move(cells));
  }
  table.answer_in("Slowdown");
  page.section("Jobs", "Each job beside the others, and with the fabric to itself.",
               chart.html() + table.html());
}

Html slowdowns_table(Data sizes) {
  SortableTable table({"Size up to", "Flows", "Mean", "Median", "99th percentile", "Worst"});
  for (const Data& size : sizes.items()) {
    std::vector<Cell> cells{quantity(size["up_to_bytes"].number(), Unit::bytes),
                            quantity(size["flows"].number(), Unit::plain)};
    cells.front().content = decimal_size(size["up_to_bytes"]);
    for (const char* key : {"mean", "p50", "p99", "max"})
      cells.push_back(quantity(size[key].number(), Unit::factor));
    table.add(std::move(cells));
  }
  table.answer_in("99th percentile");
  return table.html();
}

void add_flows(const Run& run, Page& page) {
  const std::vector<Data> steps = run.recorded("flows_ended").items();
  if (steps.empty()) return;
  Series ended{.points = {{0, 0}}};
  for (const Data& step : steps) {
    const double at = step["at_s"].number_or_zero();
    ended.points.push_back({at, ended.points.back().y});
    ended.points.push_back({at, step["share"].number()});
  }
  const Chart chart{.x = {"time", Unit::seconds, Axis::Spacing::exact},
                    .y = {"flows that have ended", Unit::share},
                    .series = {ended}};
  page.section("Flows", tag("code", "--flows-out FILE.csv") + " writes when each one ends.",
               chart.html() + panel("Slowdown: a flow's time over its time alone",
                                    slowdowns_table(run["slowdown_by_size"])));
}

void add_scenario(const Run& run, Page& page) {
  page.section("Scenario", describe_method(run),
               folded("With every default filled in; it reruns to the same result",
                      tag("pre", to_yaml(run["scenario"].value()))));
}

}  // namespace

Run::Run(const Value& document) : RunData(document) {
  for (const Data& rank : recorded("named_ranks").items())
    names_of_ranks_.emplace(rank["rank"].integer(), rank["name"].text());
  for (const Data& group : recorded("groups").items())
    parts_of_groups_.emplace(group["name"].text(), place_of_part(group["part"].text()));
}

std::string Run::name_of(Data rank) const {
  const auto found = names_of_ranks_.find(rank.integer());
  return found != names_of_ranks_.end() ? found->second : "rank " + rank.text();
}

const Part& Run::part_of(const std::string& group) const {
  const auto found = parts_of_groups_.find(group);
  return all_parts.at(found != parts_of_groups_.end() ? found->second : place_of_part("other"));
}

std::string run_page(const Value& document) {
  const Run run(document);
  const Data details = run["details"];
  Page page("run", details["title"].text());
  for (const std::string& line : details["workload"].texts()) page.describe(line);
  page.describe(details["cluster"].text());
  page.warn(warnings_of(document));
  for (const auto add :
       {add_answer, add_campaign, add_jobs, add_breakdown, add_gains, add_flows, add_packets,
        add_timeline, add_memory, add_links, add_fabric, add_transfers, add_scenario}) {
    add(run, page);
  }
  return page.str();
}

}  // namespace weft::reports::html
