#include "api/commands/run_outputs.hpp"

#include <fmt/core.h>

#include "core/json.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"
#include "simulation/exports.hpp"
#include "simulation/serving/document.hpp"

namespace weft::api {
namespace {

TimeWindow parse_window(const std::string& text) {
  const auto ends = split(text, ':');
  if (ends.size() != 2) throw InputError("write FROM:TO, such as 1.5s:2s or :100ms");
  TimeWindow window;
  if (!ends[0].empty()) window.from = parse_time(ends[0]);
  if (!ends[1].empty()) window.to = parse_time(ends[1]);
  if (window.to <= window.from) throw InputError("the window ends before it begins");
  return window;
}

}  // namespace

RunOutputs::RunOutputs(const Request& request, const simulation::Scenario& scenario)
    : request_(request), scenario_(scenario) {
  check_options();
  if (request.has("--trace-ranks")) {
    options_.trace_ranks = request.parsed("--trace-ranks", [&](const std::string& text) {
      return parse_index_list(text, scenario.workload.ranks());
    });
  }
  options_.trace_window = request.parsed("--trace-window", parse_window, ":");
  if (request.has("--trace")) {
    timeline_ = open_timeline(request.text("--trace"), options_.trace_window);
    options_.timeline = timeline_.get();
  }
  if (request.has("--flows-out")) flows_.emplace(request.text("--flows-out"));
  if (request.has("--requests-out")) requests_.emplace(request.text("--requests-out"));
  if (request.has("--links-out")) {
    options_.on_link = simulation::start_links_csv(links_.emplace(request.text("--links-out")));
  }
  if (request.has("--export-program")) program_.emplace(request.text("--export-program"));
}

void RunOutputs::write_workload(std::vector<std::string>& warnings) {
  if (request_.has("--export-chakra")) {
    const auto lost = simulation::export_chakra(scenario_, request_.text("--export-chakra"));
    warnings.insert(warnings.end(), lost.begin(), lost.end());
  }
  if (program_) {
    const Value document = simulation::with_rank_programs(scenario_);
    const bool json = request_.text("--export-program").ends_with(".json");
    program_->write(json ? to_json(document) : to_yaml(document));
    program_->commit();
  }
}

void RunOutputs::write_result(const simulation::Result& result) {
  if (timeline_ && options_.trace_window.from >= result.step_time && result.step_time > Time()) {
    throw InputError(fmt::format("--trace-window: it begins after the step ends, at {}",
                                 to_string(result.step_time)));
  }
  if (flows_) simulation::export_flow_times(scenario_, result, *flows_);
  if (timeline_) timeline_->finish();
  if (flows_) flows_->commit();
  if (links_) links_->commit();
}

void RunOutputs::write_result(const simulation::ServingResult& result) {
  if (timeline_) timeline_->finish();
  if (!requests_) return;
  simulation::write_requests_csv(scenario_, result, *requests_);
  requests_->commit();
}

void RunOutputs::check_options() const {
  if (request_.has("--requests-out") && !scenario_.workload.serving)
    throw InputError("--requests-out needs a workload of kind 'serving'");
  for (const char* option : {"--links-out", "--export-program", "--export-chakra"}) {
    if (request_.has(option) && scenario_.workload.serving) {
      throw InputError(fmt::format(
          "{} needs one step, not a service; try a workload of kind 'inference'", option));
    }
  }
  for (const char* option : {"--flows-out", "--export-program", "--export-chakra"}) {
    if (request_.has(option) && !scenario_.jobs.empty()) {
      throw InputError(fmt::format("{} needs a scenario with one 'workload', not 'jobs'", option));
    }
  }
  for (const char* option : {"--trace-ranks", "--trace-window"}) {
    if (request_.has(option) && !request_.has("--trace")) {
      throw InputError(fmt::format("{} needs --trace FILE", option));
    }
  }
  for (const char* option :
       {"--trace", "--report", "--flows-out", "--requests-out", "--links-out", "--what-if"}) {
    if (request_.has(option) && request_.has("--dry-run")) {
      throw InputError(fmt::format("{} needs a simulation, which --dry-run leaves out", option));
    }
  }
  if (request_.has("--flows-out") &&
      scenario_.resolved.find("workload")->find("kind")->text() != "flows") {
    throw InputError("--flows-out needs a workload of kind 'flows'");
  }
}

}  // namespace weft::api
