#include <algorithm>

#include <fmt/core.h>

#include "core/yaml.hpp"
#include "reports/html/pages.hpp"
#include "reports/html/parts.hpp"
#include "reports/html/run/sections.hpp"
#include "reports/html/table.hpp"
#include "reports/text/run_report.hpp"

namespace weft::reports::html {
namespace {

std::string meaning_of(workload::Part part, const simulation::Result& result) {
  switch (part) {
    case workload::Part::compute:
      return result.kernels.size() > 1 ? describe_shares(result.kernels) : "kernels";
    case workload::Part::optimizer:
      return "updating the weights";
    case workload::Part::host:
      return "waiting for the CPU";
    case workload::Part::pipeline_bubble:
      return "waiting for another stage";
    default:
      return part_phrase(part);
  }
}

void add_breakdown(const Run& run, Page& page) {
  const simulation::Result& result = run.result;
  if (!run.has_breakdown() || result.breakdown[workload::Part::other] == result.step_time) return;
  SortableTable table({"Part", "Time", "Share", "Hidden under compute", "What it is"});
  for (const workload::Part part : all_parts()) {
    const Time time = result.breakdown[part];
    const Time hidden = result.hidden[part];
    if (time == Time() && hidden == Time()) continue;
    table.add({{swatch(part_colour(part)) + part_label(part)},
               quantity(time.seconds(), Unit::seconds),
               quantity(run.share_of_step(time), Unit::share),
               hidden > Time() ? quantity(hidden.seconds(), Unit::seconds) : Cell{},
               prose(meaning_of(part, result))});
  }
  page.section("Where the time goes",
               fmt::format("The step on {}, which has the most compute. Communication "
                           "counts only while compute waits for it.",
                           run.name_of(result.busiest_rank)),
               whole_bar(breakdown_segments(run.fields), Unit::seconds) + table.html());
}

void add_jobs(const Run& run, Page& page) {
  Bars chart{.unit = Unit::seconds};
  SortableTable table(
      {"Job", "Start", "Time", "Alone", "Slowdown", "Tokens/s per GPU", "MFU", "Peak memory"});
  for (const Data& job : run.fields["jobs"].items()) {
    const double time = job["step_time_s"].number_or_zero();
    const double alone = std::min(time, job["time_alone_s"].number_or_zero());
    chart.bars.push_back({job["name"].text(),
                          {{"before it starts", "faint", job["start_s"].number_or_zero()},
                           {"its time alone", "c0", alone},
                           {"lost to other jobs", "worse", time - alone}}});
    std::vector<Cell> cells{{job["name"].text()}};
    for (const std::string_view field : {"start_s", "step_time_s", "time_alone_s", "slowdown",
                                         "tokens_per_s_per_gpu", "mfu", "peak_memory_bytes"}) {
      cells.push_back(
          quantity(job[field].number(), field == "slowdown" ? Unit::factor : unit_of_field(field)));
    }
    table.add(std::move(cells));
  }
  page.section("Jobs", "Each job beside the others, and with the fabric to itself.",
               chart.html() + table.html());
}

void add_flows(const Run& run, Page& page) {
  constexpr std::size_t most_steps = 400;
  std::vector<Time> ends = run.result.flow_finish;
  if (ends.empty()) return;
  std::ranges::sort(ends);
  Series ended{.points = {{0, 0}}};
  const std::size_t steps = std::min(most_steps, ends.size());
  for (std::size_t step = 1; step <= steps; ++step) {
    const std::size_t count = step * ends.size() / steps;
    const double at = ends[count - 1].seconds();
    ended.points.push_back({at, ended.points.back().y});
    ended.points.push_back({at, static_cast<double>(count) / static_cast<double>(ends.size())});
  }
  const Chart chart{.x = {"time", Unit::seconds, Axis::Spacing::exact},
                    .y = {"flows that have ended", Unit::share},
                    .series = {ended}};
  page.section("Flows", tag("code", "--flows-out FILE.csv") + " writes when each one ends.",
               chart.html());
}

void add_scenario(const Run& run, Page& page) {
  page.section("Scenario", describe_method(run.scenario, run.result),
               folded("With every default filled in; it reruns to the same result",
                      tag("pre", to_yaml(run.scenario.resolved))));
}

}  // namespace

std::string Run::name_of(int rank) const {
  const std::vector<int>& programs = scenario.workload.program_of_rank;
  const backends::StageResult& stage = result.stages[programs[rank]];
  const auto namesakes =
      std::ranges::count(result.stages, stage.name, &backends::StageResult::name);
  const bool stands_for_stage =
      !stage.name.empty() && namesakes == 1 && result.stages.size() > 1 && rank == stage.first_rank;
  return stands_for_stage ? stage.name : fmt::format("rank {}", rank);
}

workload::Part Run::part_of(const std::string& group) const {
  const auto family =
      std::ranges::find(scenario.workload.groups, group, &workload::GroupFamily::title);
  return family != scenario.workload.groups.end() ? family->part : workload::Part::other;
}

const workload::TrainingFacts* Run::memory_facts() const {
  if (scenario.workload.training) return &*scenario.workload.training;
  for (const simulation::Job& job : scenario.jobs) {
    if (job.workload.training) return &*job.workload.training;
  }
  return nullptr;
}

std::string run_page(const std::string& title, const simulation::Scenario& scenario,
                     const simulation::Result& result, const RunRecording& recording,
                     const std::string& trace_path) {
  const Value fields = simulation::result_fields(scenario, result);
  const Run run{scenario, result, Data(fields), recording, trace_path};
  Page page("run", title);
  for (const std::string& line : scenario.workload.description) page.describe(line);
  page.describe(topology::describe_cluster(scenario.cluster));
  page.warn(result.warnings);
  for (const auto add : {add_answer, add_jobs, add_breakdown, add_flows, add_packets, add_timeline,
                         add_memory, add_links, add_transfers, add_scenario}) {
    add(run, page);
  }
  return page.str();
}

}  // namespace weft::reports::html
