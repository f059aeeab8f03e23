#include <optional>

#include "api/commands/common.hpp"
#include "api/commands/report_file.hpp"
#include "api/commands/run_outputs.hpp"
#include "core/output_file.hpp"
#include "reports/html/pages.hpp"
#include "reports/text/run_text.hpp"
#include "simulation/campaign/campaign.hpp"
#include "simulation/recording/page_details.hpp"
#include "simulation/run_document.hpp"
#include "simulation/running_costs.hpp"
#include "simulation/serving/document.hpp"
#include "simulation/serving/serve.hpp"
#include "simulation/simulate.hpp"
#include "simulation/what_if/doublings.hpp"

namespace weft::api {
namespace {

simulation::Scenario load_scenario(const Request& request, const Context& context) {
  if (request.has("SCENARIO") == request.has("--recipe")) {
    throw InputError("give a scenario file or --recipe NAME, and not both");
  }
  Value document = request.has("--recipe") ? request.parsed("--recipe", simulation::recipe_scenario)
                                           : request.document("SCENARIO");
  apply_overrides(request, document);
  return simulation::read_scenario(std::move(document), context.algorithms);
}

Value check_scenario(const simulation::Scenario& scenario, RunOutputs& outputs) {
  std::vector<std::string> warnings = scenario.workload.serving
                                          ? simulation::check_service(scenario)
                                          : simulation::dry_run(scenario);
  outputs.write_workload(warnings);
  return simulation::dry_run_document(scenario, warnings);
}

void add_what_if(const Request& request, const Context& context,
                 const simulation::Scenario& scenario, Value& document) {
  if (!request.has("--what-if")) return;
  const reports::Data result(document);
  const Time time = result.at(scenario.workload.serving ? "latency_s.mean" : "step_time_s").time();
  document.set("what_if", simulation::rank_doublings(scenario, time, context.progress()));
}

Value simulate_scenario(const Request& request, const Context& context,
                        const simulation::Scenario& scenario, RunOutputs& outputs) {
  ReportFile page(request, context);
  simulation::RunOptions options = outputs.options();
  options.on_early_warning = context.on_warning;
  options.on_progress = context.progress();
  std::optional<simulation::RunRecording> recording;
  if (page.wanted()) recording.emplace(options);
  options.compare_with_best = true;
  simulation::Result result = simulation::simulate_with_campaign(scenario, options);
  outputs.write_workload(result.warnings);
  outputs.write_result(result);

  Value document = simulation::run_document(scenario, result);
  add_what_if(request, context, scenario, document);
  Value& details = details_of(document);
  if (request.has("--trace")) details.set("trace", request.text("--trace"));
  if (recording) {
    details.set("title", request.text("--recipe", title_from_files(request.all("SCENARIO"))));
    details.set("page", simulation::page_details(scenario, result, *recording));
    page.write(reports::html::run_page(document));
  }
  page.mention_in(document);
  return document;
}

Value serve_scenario(const Request& request, const Context& context,
                     const simulation::Scenario& scenario, RunOutputs& outputs) {
  ReportFile page(request, context);
  simulation::RunOptions options = outputs.options();
  options.on_progress = context.progress();
  std::optional<simulation::TraceRecording> recording;
  if (page.wanted()) recording.emplace(options);
  const simulation::ServingResult result = simulation::serve(scenario, options);
  outputs.write_result(result);
  Value document = simulation::serving_document(scenario, result);
  add_what_if(request, context, scenario, document);
  if (request.has("--trace")) details_of(document).set("trace", request.text("--trace"));
  if (recording) {
    details_of(document).set("title", title_from_files(request.all("SCENARIO")));
    details_of(document).set_path("page.trace", recording->fields());
    page.write(reports::html::service_page(document));
  }
  page.mention_in(document);
  return document;
}

Value run_scenario(const Request& request, Context& context) {
  const simulation::Scenario scenario = load_scenario(request, context);
  // A table that lacks some part is refused before the run, and not after it.
  static_cast<void>(simulation::RunningCosts(scenario));
  OutputBatch files;
  RunOutputs outputs(request, scenario);
  const auto run = scenario.workload.serving ? serve_scenario : simulate_scenario;
  Value document = request.has("--dry-run") ? check_scenario(scenario, outputs)
                                            : run(request, context, scenario, outputs);
  files.commit();
  return document;
}

}  // namespace

Command run_command() {
  return {
      .name = "run",
      .summary = "Simulate a scenario: one step, a whole training run, or a service",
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
           {"--what-if", "", "Run it again with each resource twice as fast, and rank the gains"},
           Option::output("--flows-out", "FILE",
                          "Write a flows workload's rows with their finish times"),
           Option::output("--requests-out", "FILE",
                          "Write a row for each request of a service, as CSV"),
           Option::output("--links-out", "FILE",
                          "Write the bytes and utilisation of every link as CSV"),
           Option::output("--export-program", "FILE",
                          "Write the scenario with its workload as rank programs"),
           {"--export-chakra", "PREFIX", "Write the workload as Chakra traces for ASTRA-sim"},
           {"--dry-run", "", "Check and describe the scenario without simulating it"}},
      .run = run_scenario,
      .describe = reports::describe_run,
      .page_is_costly = true};
}

}  // namespace weft::api
