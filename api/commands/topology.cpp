#include "api/commands/common.hpp"
#include "core/output_file.hpp"
#include "reports/diagram/diagram.hpp"
#include "reports/text/topology_text.hpp"
#include "simulation/override.hpp"
#include "topology/survey/blueprint.hpp"
#include "topology/survey/survey.hpp"
#include "topology/unreached.hpp"

namespace weft::api {
namespace {

simulation::Scenario load_topology_setting(const Request& request, const Context& context) {
  Value document = document_for_cluster(request.value("--cluster"));
  if (request.has("--gpus")) document.set_path("cluster.gpus", request.value("--gpus"));
  for (const std::string& assignment : request.all("--set"))
    simulation::apply_override(document, assignment);
  return simulation::read_setting(std::move(document), context.algorithms);
}

void write_drawings(const Request& request, const topology::Fabric& fabric,
                    const topology::SwitchMap& map) {
  if (!request.has("--dot") && !request.has("--svg")) return;
  const reports::Diagram diagram = reports::draw_blueprint(topology::make_blueprint(fabric, map));
  OutputBatch files;
  for (const auto& [option, render] :
       {std::pair{"--dot", &reports::to_dot}, {"--svg", &reports::to_svg}}) {
    if (!request.has(option)) continue;
    OutputFile file(request.text(option));
    file.write(render(diagram));
    file.commit();
  }
  files.commit();
}

Value run_topology(const Request& request, Context& context) {
  const simulation::Scenario scenario = load_topology_setting(request, context);
  const topology::Fabric fabric = topology::build_as_cabled(scenario.cluster);
  const topology::SwitchMap map = topology::map_switches(fabric);
  const topology::Survey found = topology::survey(fabric.cluster(), map);
  write_drawings(request, fabric, map);

  std::vector<std::string> warnings = topology::cluster_warnings(scenario.cluster);
  warnings.insert(warnings.end(), scenario.warnings.begin(), scenario.warnings.end());
  if (const auto warning = topology::warn_of_missing_tiers(fabric)) warnings.push_back(*warning);
  if (!scenario.cluster.faults.empty() || scenario.cluster.jitter > 0) {
    warnings.emplace_back("this describes the cluster as built, without its faults");
  }
  Value fields = Value::map();
  fields.set("gpus", scenario.cluster.gpus);
  fields.fill_from(topology::survey_fields(found));
  fields.set("cluster", *scenario.resolved.find("cluster"));
  Value document = result_document(fields, warnings);
  details_of(document).fill_from(topology::survey_details(fabric.cluster(), found));
  return document;
}

}  // namespace

Command topology_command() {
  return {.name = "topology",
          .summary = "Check a fabric, count its parts, and draw it",
          .example = "weft topology --cluster h100 --gpus 4096 --svg fabric.svg",
          .options = {cluster_option("A preset or a cluster file", Option::Count::required),
                      {"--gpus", "N", "The number of GPUs"},
                      Option::output("--dot", "FILE", "Draw the fabric for Graphviz"),
                      Option::output("--svg", "FILE",
                                     "Draw the fabric, or the inside of a single node"),
                      set_option()},
          .run = run_topology,
          .describe = reports::describe_topology};
}

}  // namespace weft::api
