#include "api/commands/run_outputs.hpp"

#include <array>

#include <fmt/core.h>

#include "core/json.hpp"
#include "core/table.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"
#include "workload/program/file/export.hpp"
#include "workload/synthetic/flows.hpp"
#include "workload/traces/chakra/export.hpp"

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
  if (request.has("--links-out")) open_links(request.text("--links-out"));
  if (request.has("--export-program")) program_.emplace(request.text("--export-program"));
}

void RunOutputs::write_workload(std::vector<std::string>& warnings) {
  if (request_.has("--export-chakra")) {
    const auto lost = workload::export_chakra(scenario_.workload, request_.text("--export-chakra"));
    warnings.insert(warnings.end(), lost.begin(), lost.end());
  }
  if (program_) {
    program_->write(exported_program());
    program_->commit();
  }
}

void RunOutputs::write_result(const simulation::Result& result) {
  if (timeline_ && options_.trace_window.from >= result.step_time && result.step_time > Time()) {
    throw InputError(fmt::format("--trace-window: it begins after the step ends, at {}",
                                 to_string(result.step_time)));
  }
  if (flows_) workload::write_flow_times(workload_key("file"), result.flow_finish, *flows_);
  if (timeline_) timeline_->finish();
  if (flows_) flows_->commit();
  if (links_) links_->commit();
}

void RunOutputs::check_options() const {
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
  for (const char* option : {"--trace", "--report", "--flows-out", "--links-out"}) {
    if (request_.has(option) && request_.has("--dry-run")) {
      throw InputError(fmt::format("{} needs a simulation, which --dry-run leaves out", option));
    }
  }
  if (request_.has("--flows-out") && workload_key("kind") != "flows") {
    throw InputError("--flows-out needs a workload of kind 'flows'");
  }
}

void RunOutputs::open_links(const std::string& path) {
  links_.emplace(path).write(
      "from,to,tier,cables,capacity_bytes_per_s,bytes,mean_utilisation,peak_utilisation\n");
  options_.on_link = [this](const backends::LinkResult& link) {
    links_->write(csv_row(std::array{link.from, link.to, link.tier, std::to_string(link.cables),
                                     fmt::format("{:.0f}", link.capacity.bytes_per_second()),
                                     fmt::format("{:.0f}", link.bytes),
                                     fmt::format("{:.6f}", link.mean_utilisation),
                                     fmt::format("{:.6f}", link.peak_utilisation.value_or(0))}));
  };
}

std::string RunOutputs::exported_program() const {
  Value document = scenario_.resolved;
  document.erase("compute");
  Value& workload = document.set("workload", workload::export_program(scenario_.workload));
  for (const char* key : {"gpus", "placement"}) {
    if (const Value* kept = scenario_.resolved.find("workload")->find(key))
      workload.set(key, *kept);
  }
  const bool json = request_.text("--export-program").ends_with(".json");
  return json ? to_json(document) : to_yaml(document);
}

const std::string& RunOutputs::workload_key(std::string_view key) const {
  return scenario_.resolved.find("workload")->find(key)->text();
}

}  // namespace weft::api
