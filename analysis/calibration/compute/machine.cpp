#include "analysis/calibration/compute/machine.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "analysis/calibration/compute/settings.hpp"
#include "analysis/calibration/errors.hpp"
#include "core/field.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"
#include "simulation/scenario.hpp"

namespace weft::analysis {

bool names_cluster(const Value& document) {
  const Value* cluster = document.find("cluster");
  return cluster != nullptr &&
         (cluster->find("preset") != nullptr || cluster->find("file") != nullptr);
}

Machine read_machine(Value document, const TableTask& task) {
  document.erase("workload");
  document.erase("simulation");
  simulation::include_cluster_files(document);
  Machine machine{.sections = document};
  document.set_path("cluster.gpus", topology::Cluster::max_gpus);
  simulation::Scenario setting = simulation::read_setting(std::move(document), task.algorithms);
  const auto has_nvlink = [](const topology::NodeRun& run) {
    return run.spec.nvlink != topology::NvlinkWiring::none;
  };
  if (std::ranges::none_of(setting.cluster.node_runs, has_nvlink))
    machine.pcie_efficiency = setting.collectives.profile.pcie.efficiency;
  machine.gpu =
      models::read_gpu_profile(Field(setting.resolved)["compute"], setting.cluster.preset);
  return machine;
}

std::string conclude_compute_fit(const Machine& machine, const FitOutcome& outcome,
                                 const std::string& noun, TableReport& report) {
  Value file = Value::map();
  file.set("version", 1);
  file.fill_from(machine.sections);
  Value& parameters = report.fields.set("parameters", Value::list());
  for (const FittedValue& value : outcome.parameters) {
    const std::string section = value.key == pcie_figure ? "collectives.profile." : "compute.";
    if (value.determined) file.set_path(section + value.name(), value.value);
    Value& entry = parameters.push(Value::map());
    entry.set("name", value.name());
    entry.set("start", value.start);
    entry.set("value", value.value);
    entry.set("fitted", value.determined);
  }
  if (std::ranges::none_of(outcome.parameters, &FittedValue::determined)) {
    report.warnings.emplace_back("the measurements changed no figure of the profile");
  }

  Value& errors = report.fields.set("errors", Value::map());
  errors.set("before", error_fields(statistics_of(errors_of(outcome.before))));
  errors.set("after", error_fields(statistics_of(errors_of(outcome.fitted))));
  if (!outcome.held_out.empty()) {
    errors.set("held_out", error_fields(statistics_of(errors_of(outcome.held_out))));
  }
  report.details.set("gpu", machine.gpu.name);
  report.details.set("noun", noun);
  return fmt::format("# A compute profile fitted to {}.\n{}",
                     counted(std::ssize(outcome.fitted), noun), to_yaml(file));
}

}  // namespace weft::analysis
