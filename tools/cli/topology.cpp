#include "core/output_file.hpp"
#include "tools/cli/common.hpp"
#include "tools/cli/same_file.hpp"
#include "tools/report/run_report.hpp"
#include "tools/topology/diagram.hpp"
#include "tools/topology/survey.hpp"
#include "topology/unreached.hpp"
#include "workload/override.hpp"

namespace weft {
namespace {

Scenario load(const Arguments& arguments) {
  Value document = document_for_cluster(arguments.value("--cluster"));
  if (arguments.has("--gpus")) document.set_path("cluster.gpus", arguments.value("--gpus"));
  for (const std::string& assignment : arguments.all("--set")) apply_override(document, assignment);
  return read_setting(std::move(document));
}

Diagram draw(const Fabric& fabric, const SwitchMap& map) {
  if (map.nodes() == 1) return draw_node(fabric);
  return map.is_direct() ? draw_direct(map, fabric.cluster().fabric) : draw_tiers(map);
}

void write_drawings(const Arguments& arguments, const Fabric& fabric, const SwitchMap& map) {
  if (!arguments.has("--dot") && !arguments.has("--svg")) return;
  Diagram diagram = draw(fabric, map);
  diagram.title = describe_cluster(fabric.cluster());
  OutputBatch files;
  for (const auto& [option, render] : {std::pair{"--dot", &to_dot}, {"--svg", &to_svg}}) {
    if (!arguments.has(option)) continue;
    OutputFile file(arguments.text(option));
    file.write(render(diagram));
    file.commit();
  }
  files.commit();
}

int run(const Arguments& arguments, Console& console) {
  refuse_overwriting(arguments, {"--cluster"}, {"--dot", "--svg"});
  const Scenario scenario = load(arguments);
  const Fabric fabric = build_as_cabled(scenario.cluster);
  const SwitchMap map = map_switches(fabric);
  const Survey found = survey(fabric.cluster(), map);
  write_drawings(arguments, fabric, map);

  std::vector<std::string> warnings = cluster_warnings(scenario.cluster);
  warnings.insert(warnings.end(), scenario.warnings.begin(), scenario.warnings.end());
  if (const auto warning = warn_of_missing_tiers(fabric)) warnings.push_back(*warning);
  if (!scenario.cluster.faults.empty() || scenario.cluster.jitter > 0) {
    warnings.emplace_back("this describes the cluster as built, without its faults");
  }
  Value fields = Value::map();
  fields.set("gpus", scenario.cluster.gpus);
  fields.fill_from(survey_fields(found));
  fields.set("cluster", *scenario.resolved.find("cluster"));
  print_outcome(arguments, console, fields, describe_survey(fabric.cluster(), found), warnings);
  return 0;
}

}  // namespace

Command topology_command() {
  return {.name = "topology",
          .summary = "Check a fabric, count its parts, and draw it",
          .example = "weft topology --cluster h100 --gpus 4096 --svg fabric.svg",
          .options = {{"--cluster", "C", "A preset or a cluster file", Option::Count::required},
                      {"--gpus", "N", "The number of GPUs"},
                      {"--dot", "FILE", "Draw the fabric for Graphviz"},
                      {"--svg", "FILE", "Draw the fabric, or the inside of a single node"},
                      set_option()},
          .run = run};
}

}  // namespace weft
