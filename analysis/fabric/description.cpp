#include "analysis/fabric/description.hpp"

#include "core/result_document.hpp"
#include "topology/survey/blueprint.hpp"
#include "topology/survey/survey.hpp"
#include "topology/unreached.hpp"

namespace weft::analysis {

FabricDescription describe_fabric(const simulation::Scenario& scenario, bool with_blueprint) {
  const topology::Fabric fabric = topology::build_as_cabled(scenario.cluster);
  const topology::SwitchMap map = topology::map_switches(fabric);
  const topology::Survey found = topology::survey(fabric.cluster(), map);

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
  return {std::move(document), with_blueprint ? topology::make_blueprint(fabric, map) : Value()};
}

}  // namespace weft::analysis
