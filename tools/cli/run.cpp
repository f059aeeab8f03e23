#include <optional>

#include <fmt/core.h>

#include "backends/simulate.hpp"
#include "core/json.hpp"
#include "core/output_file.hpp"
#include "core/table.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"
#include "tools/cli/common.hpp"
#include "tools/cli/report_file.hpp"
#include "tools/cli/same_file.hpp"
#include "tools/report/html/pages.hpp"
#include "tools/report/html/run/recording.hpp"
#include "tools/report/run_report.hpp"
#include "workload/chakra/export.hpp"
#include "workload/program_file/export.hpp"
#include "workload/synthetic/flows.hpp"
#include "workload/training/recipes.hpp"

namespace weft {
namespace {

Scenario load(const Arguments& arguments) {
  if (arguments.has("SCENARIO") == arguments.has("--recipe")) {
    throw InputError("give a scenario file or --recipe NAME, and not both");
  }
  Value document = arguments.has("--recipe") ? arguments.parsed("--recipe", find_recipe).scenario
                                             : read_yaml_file(arguments.text("SCENARIO"));
  apply_overrides(arguments, document);
  return read_scenario(std::move(document));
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
  Outputs(const Arguments& arguments, const Scenario& scenario)
      : arguments_(arguments), scenario_(scenario) {
    check_options();
    if (arguments.has("--trace-ranks")) {
      options_.trace_ranks = arguments.parsed("--trace-ranks", [&](const std::string& text) {
        return parse_index_list(text, scenario.workload.ranks());
      });
    }
    options_.trace_window = arguments.parsed("--trace-window", parse_window, ":");
    if (arguments.has("--trace")) {
      timeline_ = open_timeline(arguments.text("--trace"), options_.trace_window);
      options_.timeline = timeline_.get();
    }
    if (arguments.has("--flows-out")) flows_.emplace(arguments.text("--flows-out"));
    if (arguments.has("--links-out")) open_links(arguments.text("--links-out"));
    if (arguments.has("--export-program")) program_.emplace(arguments.text("--export-program"));
  }

  [[nodiscard]] const RunOptions& options() const { return options_; }

  void write_program() {
    if (!program_) return;
    Value document = scenario_.resolved;
    document.erase("compute");
    Value& workload = document.set("workload", export_program(scenario_.workload));
    for (const char* key : {"gpus", "placement"}) {
      if (const Value* kept = scenario_.resolved.find("workload")->find(key))
        workload.set(key, *kept);
    }
    const bool json = arguments_.text("--export-program").ends_with(".json");
    program_->write(json ? to_json(document) : to_yaml(document));
    program_->commit();
  }

  /// Adds to `warnings` what Chakra cannot express.
  void write_chakra(std::vector<std::string>& warnings) const {
    if (!arguments_.has("--export-chakra")) return;
    const auto lost = export_chakra(scenario_.workload, arguments_.text("--export-chakra"));
    warnings.insert(warnings.end(), lost.begin(), lost.end());
  }

  void write_all(const Result& result) {
    if (timeline_ && options_.trace_window.from >= result.step_time && result.step_time > Time()) {
      throw InputError(fmt::format("--trace-window: it begins after the step ends, at {}",
                                   to_string(result.step_time)));
    }
    if (flows_) write_flow_times(workload_key("file"), result.flow_finish, *flows_);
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
    options_.on_link = [this](const LinkResult& link) {
      links_->write(csv_row(std::array{link.from, link.to, link.tier, std::to_string(link.cables),
                                       fmt::format("{:.0f}", link.capacity.bytes_per_second()),
                                       fmt::format("{:.0f}", link.bytes),
                                       fmt::format("{:.6f}", link.mean_utilisation),
                                       fmt::format("{:.6f}", link.peak_utilisation.value_or(0))}));
    };
  }

  void check_options() const {
    refuse_overwriting(arguments_, {"SCENARIO"},
                       {"--trace", "--flows-out", "--links-out", "--export-program"});
    for (const char* option : {"--flows-out", "--export-program", "--export-chakra"}) {
      if (arguments_.has(option) && !scenario_.jobs.empty()) {
        throw InputError(
            fmt::format("{} needs a scenario with one 'workload', not 'jobs'", option));
      }
    }
    for (const char* option : {"--trace-ranks", "--trace-window"}) {
      if (arguments_.has(option) && !arguments_.has("--trace")) {
        throw InputError(fmt::format("{} needs --trace FILE", option));
      }
    }
    for (const char* option : {"--trace", "--report", "--flows-out", "--links-out"}) {
      if (arguments_.has(option) && arguments_.has("--dry-run")) {
        throw InputError(fmt::format("{} needs a simulation, which --dry-run leaves out", option));
      }
    }
    if (arguments_.has("--flows-out") && workload_key("kind") != "flows") {
      throw InputError("--flows-out needs a workload of kind 'flows'");
    }
  }

  const Arguments& arguments_;
  const Scenario& scenario_;
  RunOptions options_;
  std::unique_ptr<Timeline> timeline_;
  std::optional<OutputFile> flows_;
  std::optional<OutputFile> links_;
  std::optional<OutputFile> program_;
};

int run(const Arguments& arguments, Console& console) {
  const Scenario scenario = load(arguments);
  OutputBatch files;
  Outputs outputs(arguments, scenario);
  ReportFile page(arguments,
                  {"SCENARIO", "--trace", "--flows-out", "--links-out", "--export-program"});
  if (arguments.has("--dry-run")) {
    std::vector<std::string> warnings = dry_run(scenario);
    outputs.write_chakra(warnings);
    outputs.write_program();
    files.commit();
    print_outcome(arguments, console, scenario_fields(scenario),
                  describe_scenario(scenario) + "\nThe scenario is valid. Nothing was simulated.\n",
                  warnings);
    return 0;
  }

  RunOptions options = outputs.options();
  options.on_early_warning = [&console](const std::string& warning) { console.warn(warning); };
  options.on_progress = [&console](const Progress& progress) {
    if (!console.wants_progress()) return;
    console.show_progress(fmt::format("{:3.0f}%  {} simulated, {}", 100 * progress.fraction,
                                      to_string(progress.simulated),
                                      counted(progress.events, "event")));
  };
  std::optional<html::RunRecording> recording;
  if (page.wanted()) recording.emplace(options);
  Result result = simulate(scenario, options);
  outputs.write_chakra(result.warnings);
  outputs.write_all(result);
  if (recording) {
    const std::string title =
        arguments.text("--recipe", title_from_files(arguments.all("SCENARIO")));
    page.write(html::run_page(title, scenario, result, *recording, arguments.text("--trace")));
  }
  files.commit();

  std::string text = describe_scenario(scenario) + describe_result(scenario, result);
  if (arguments.has("--trace")) {
    text += fmt::format("\nTrace: {} (open it at https://ui.perfetto.dev)\n",
                        arguments.text("--trace"));
  }
  print_outcome(arguments, console, result_fields(scenario, result), text + page.mention(),
                result.warnings);
  return 0;
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .summary = "Simulate one step of a scenario",
      .example = "weft run examples/llama3-70b.yaml --set cluster.gpus=128 --trace step.pftrace",
      .options =
          {{"SCENARIO", "", "A scenario file, in YAML or JSON"},
           {"--recipe", "NAME", "A published training configuration, in place of a file"},
           set_option(),
           backend_option(),
           {"--trace", "FILE", "Write a timeline: .pftrace, .json or .json.gz"},
           {"--trace-ranks", "LIST", "Ranks to trace, such as 0-7,16 (default: one a stage)"},
           {"--trace-window", "FROM:TO", "Part of the step to trace, such as 1.5s:2s"},
           report_option(),
           {"--flows-out", "FILE", "Write a flows workload's rows with their finish times"},
           {"--links-out", "FILE", "Write the bytes and utilisation of every link as CSV"},
           {"--export-program", "FILE", "Write the scenario with its workload as rank programs"},
           {"--export-chakra", "PREFIX", "Write the workload as Chakra traces for ASTRA-sim"},
           {"--dry-run", "", "Check and describe the scenario without simulating it"}},
      .run = run};
}

}  // namespace weft
