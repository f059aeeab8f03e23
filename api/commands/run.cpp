#include <optional>

#include <fmt/core.h>

#include "api/commands/common.hpp"
#include "api/commands/report_file.hpp"
#include "core/json.hpp"
#include "core/output_file.hpp"
#include "core/table.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"
#include "reports/html/pages.hpp"
#include "reports/html/run/recording.hpp"
#include "reports/text/run_report.hpp"
#include "simulation/simulate.hpp"
#include "workload/program/file/export.hpp"
#include "workload/synthetic/flows.hpp"
#include "workload/traces/chakra/export.hpp"
#include "workload/training/recipes.hpp"

namespace weft::api {
namespace {

simulation::Scenario load_scenario(const Request& request, const Context& context) {
  if (request.has("SCENARIO") == request.has("--recipe")) {
    throw InputError("give a scenario file or --recipe NAME, and not both");
  }
  Value document = request.has("--recipe")
                       ? request.parsed("--recipe", workload::find_recipe).scenario
                       : request.document("SCENARIO");
  apply_overrides(request, document);
  return simulation::read_scenario(std::move(document), context.algorithms);
}

TimeWindow parse_window(const std::string& text) {
  const auto ends = split(text, ':');
  if (ends.size() != 2) throw InputError("write FROM:TO, such as 1.5s:2s or :100ms");
  TimeWindow window;
  if (!ends[0].empty()) window.from = parse_time(ends[0]);
  if (!ends[1].empty()) window.to = parse_time(ends[1]);
  if (window.to <= window.from) throw InputError("the window ends before it begins");
  return window;
}

/// The files that a run writes. All are opened before it starts, and none appears unless it ends.
class Outputs {
 public:
  Outputs(const Request& request, const simulation::Scenario& scenario)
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

  [[nodiscard]] const simulation::RunOptions& options() const { return options_; }

  void write_program() {
    if (!program_) return;
    Value document = scenario_.resolved;
    document.erase("compute");
    Value& workload = document.set("workload", workload::export_program(scenario_.workload));
    for (const char* key : {"gpus", "placement"}) {
      if (const Value* kept = scenario_.resolved.find("workload")->find(key))
        workload.set(key, *kept);
    }
    const bool json = request_.text("--export-program").ends_with(".json");
    program_->write(json ? to_json(document) : to_yaml(document));
    program_->commit();
  }

  /// Adds to `warnings` what Chakra cannot express.
  void write_chakra(std::vector<std::string>& warnings) const {
    if (!request_.has("--export-chakra")) return;
    const auto lost = workload::export_chakra(scenario_.workload, request_.text("--export-chakra"));
    warnings.insert(warnings.end(), lost.begin(), lost.end());
  }

  void write_all(const simulation::Result& result) {
    if (timeline_ && options_.trace_window.from >= result.step_time && result.step_time > Time()) {
      throw InputError(fmt::format("--trace-window: it begins after the step ends, at {}",
                                   to_string(result.step_time)));
    }
    if (flows_) workload::write_flow_times(workload_key("file"), result.flow_finish, *flows_);
    if (timeline_) timeline_->finish();
    if (flows_) flows_->commit();
    if (links_) links_->commit();
    write_program();
  }

 private:
  [[nodiscard]] const std::string& workload_key(std::string_view key) const {
    return scenario_.resolved.find("workload")->find(key)->text();
  }

  void open_links(const std::string& path) {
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

  void check_options() const {
    for (const char* option : {"--flows-out", "--export-program", "--export-chakra"}) {
      if (request_.has(option) && !scenario_.jobs.empty()) {
        throw InputError(
            fmt::format("{} needs a scenario with one 'workload', not 'jobs'", option));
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

  const Request& request_;
  const simulation::Scenario& scenario_;
  simulation::RunOptions options_;
  std::unique_ptr<Timeline> timeline_;
  std::optional<OutputFile> flows_;
  std::optional<OutputFile> links_;
  std::optional<OutputFile> program_;
};

Value run_scenario(const Request& request, Context& context) {
  const simulation::Scenario scenario = load_scenario(request, context);
  OutputBatch files;
  Outputs outputs(request, scenario);
  ReportFile page(request);
  if (request.has("--dry-run")) {
    std::vector<std::string> warnings = simulation::dry_run(scenario);
    outputs.write_chakra(warnings);
    outputs.write_program();
    files.commit();
    return with_text(
        simulation::scenario_fields(scenario),
        reports::describe_scenario(scenario) + "\nThe scenario is valid. Nothing was simulated.\n",
        warnings);
  }

  simulation::RunOptions options = outputs.options();
  options.on_early_warning = context.on_warning;
  options.on_progress = context.progress();
  std::optional<reports::html::RunRecording> recording;
  if (page.wanted()) recording.emplace(options);
  simulation::Result result = simulation::simulate(scenario, options);
  outputs.write_chakra(result.warnings);
  outputs.write_all(result);
  if (recording) {
    const std::string title = request.text("--recipe", title_from_files(request.all("SCENARIO")));
    page.write(
        reports::html::run_page(title, scenario, result, *recording, request.text("--trace")));
  }
  files.commit();

  std::string text =
      reports::describe_scenario(scenario) + reports::describe_result(scenario, result);
  if (request.has("--trace")) {
    text +=
        fmt::format("\nTrace: {} (open it at https://ui.perfetto.dev)\n", request.text("--trace"));
  }
  return with_text(simulation::result_fields(scenario, result), text + page.mention(),
                   result.warnings);
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .summary = "Simulate one step of a scenario",
      .example = "weft run examples/llama3-70b.yaml --set cluster.gpus=128 --trace step.pftrace",
      .options =
          {{"SCENARIO", "", "A scenario file, in YAML or JSON", Option::Count::optional,
            Option::Kind::document},
           {"--recipe", "NAME", "A published training configuration, in place of a file"},
           set_option(),
           backend_option(),
           Option::output("--trace", "FILE", "Write a timeline: .pftrace, .json or .json.gz"),
           {"--trace-ranks", "LIST", "Ranks to trace, such as 0-7,16 (default: one a stage)"},
           {"--trace-window", "FROM:TO", "Part of the step to trace, such as 1.5s:2s"},
           report_option(),
           Option::output("--flows-out", "FILE",
                          "Write a flows workload's rows with their finish times"),
           Option::output("--links-out", "FILE",
                          "Write the bytes and utilisation of every link as CSV"),
           Option::output("--export-program", "FILE",
                          "Write the scenario with its workload as rank programs"),
           {"--export-chakra", "PREFIX", "Write the workload as Chakra traces for ASTRA-sim"},
           {"--dry-run", "", "Check and describe the scenario without simulating it"}},
      .run = run_scenario,
      .describe = ready_text};
}

}  // namespace weft::api
