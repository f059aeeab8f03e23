#include "simulation/scenario.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "backends/packet/congestion/packet_spec.hpp"
#include "core/field.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "core/yaml.hpp"
#include "simulation/jobs.hpp"
#include "topology/cluster_keys.hpp"
#include "topology/import/import.hpp"
#include "workload/program/kinds.hpp"

namespace weft::simulation {
namespace {

/// The packet backend's settings stand in the cluster's section.
struct ScenarioClusterKeys : topology::ClusterKeys {
  // TRANSITIONAL: the form is that of the table in backends/packet/congestion.
  Key<Field> packets = add("packets", type::field([](Value&) { return Value::map(); }),
                           "Queues and flow control, for the packet backend");
};

backends::Settings read_simulation(const Field& root) {
  const Field section = root.section("simulation", {"backend", "fold", "seed"});
  return {.backend =
              section["backend"].or_else("flow").choice<backends::Backend>(backends::backend_names),
          .fold = section["fold"].or_else(true).boolean(),
          .seed = static_cast<std::uint64_t>(section["seed"].or_else(1).long_integer(0))};
}

/// Its defaults are written out only where they matter.
void read_packets(const Field& section, Scenario& scenario) {
  const bool used = scenario.simulation.backend == backends::Backend::packet;
  const bool ideal = scenario.collectives.profile.generation == collectives::Generation::ideal;
  if (used) {
    scenario.simulation.packets =
        std::make_shared<const backends::PacketSpec>(backends::read_packet_spec(
            section.or_else(Value::map()), scenario.cluster, ideal, scenario.warnings));
  } else if (section.present()) {
    std::vector<std::string> beside_the_point;
    backends::read_packet_spec(section, scenario.cluster, ideal, beside_the_point);
    scenario.warnings.emplace_back("cluster.packets matters only to --backend packet");
  }
}

void check_rule_groups(const Field& rules, const workload::Workload& workload) {
  std::vector<std::string> names;
  for (const workload::GroupFamily& family : workload.groups) names.push_back(family.name);
  for (const Field& rule : rules.items()) {
    // A layout may lack a kind of parallelism that a rule is about; that draws only a warning.
    const Field group = rule["group"];
    if (group.present() && std::ranges::count(names, group.text()) == 0 &&
        std::ranges::count(workload::part_names, group.text()) == 0) {
      group.fail(unknown_name("group", group.text(), names));
    }
  }
}

Scenario read_setting_with(Value document, collectives::AddedAlgorithms added) {
  Scenario scenario{.resolved = std::move(document)};
  const Field root(scenario.resolved);
  if (!root.is_map()) {
    root.fail("a scenario needs the sections 'cluster' and 'workload'; see examples/");
  }
  root.allow_keys(
      {"version", "cluster", "collectives", "compute", "workload", "jobs", "simulation"});
  check_format_version(root);
  scenario.warnings = include_cluster_files(scenario.resolved);
  scenario.cluster = topology::read_cluster(root["cluster"], keys_of<ScenarioClusterKeys>());
  scenario.collectives = collectives::read_collective_settings(
      root["collectives"].or_else(Value::map()), scenario.cluster, added);
  scenario.simulation = read_simulation(root);
  read_packets(root["cluster"][keys_of<ScenarioClusterKeys>().packets], scenario);
  return scenario;
}

}  // namespace

std::vector<std::string> include_cluster_files(Value& scenario) {
  const Field root(scenario);
  const Field cluster = root["cluster"];
  std::vector<std::string> included;
  while (cluster["file"].present()) {
    const std::string path = cluster["file"].path();
    if (std::ranges::count(included, path) > 0) cluster["file"].fail("the file includes itself");
    included.push_back(path);

    const std::string text = cluster["file"].parsed(read_text_file);
    if (topology::is_foreign_topology(text)) {
      cluster.value().erase("file");
      return topology::import_topology(text, path, cluster);
    }
    Value document = cluster["file"].parsed(read_yaml_file);
    const Field file(document);
    file.allow_keys({"version", "cluster", "collectives", "compute"});
    check_format_version(file);
    if (!file["cluster"].is_map()) file["cluster"].fail("a cluster file needs this section");
    cluster.value().erase("file");
    root.value().fill_from(document);
  }
  return {};
}

Scenario read_setting(Value document, collectives::AddedAlgorithms added) {
  return read_setting_with(std::move(document), added);
}

Scenario read_scenario(Value document, collectives::AddedAlgorithms added) {
  Scenario scenario = read_setting_with(std::move(document), added);
  const Field root(scenario.resolved);
  read_jobs(root, scenario);
  if (!scenario.workload.training && root["compute"].present()) {
    workload::check_compute_section(root["compute"], scenario.cluster);
  }
  check_rule_groups(root["collectives"]["rules"], scenario.workload);
  return scenario;
}

}  // namespace weft::simulation
