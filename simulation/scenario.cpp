#include "simulation/scenario.hpp"

#include <algorithm>

#include "backends/packet/read_spec.hpp"
#include "collectives/settings_keys.hpp"
#include "core/errors.hpp"
#include "core/field.hpp"
#include "core/file_kind.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "models/kernels/profile_keys.hpp"
#include "simulation/jobs.hpp"
#include "simulation/override.hpp"
#include "simulation/scenario_keys.hpp"
#include "topology/fabric_keys.hpp"
#include "topology/import/import.hpp"
#include "workload/program/kinds.hpp"
#include "workload/training/recipes.hpp"

namespace weft::simulation {
namespace {

/// Its defaults are written out only where they matter.
void read_packets(const Field& section, Scenario& scenario) {
  const bool used = scenario.simulation.backend == backends::Backend::packet;
  const bool ideal = scenario.collectives.profile.generation == collectives::Generation::ideal;
  if (used && scenario.cluster.transport == topology::Transport::slingshot) {
    throw InputError(
        "the packet backend has no model of Slingshot's congestion control and adaptive routing; "
        "use --backend flow, or set cluster.transport=roce to simulate those packets on its links");
  }
  if (used) {
    scenario.simulation.packets =
        std::make_shared<const backends::PacketSpec>(backends::read_packet_spec(
            section.or_else(Value::map()), scenario.cluster, ideal, scenario.warnings));
    return;
  }
  for (const topology::Fault& loss : scenario.cluster.losses)
    scenario.warnings.push_back(loss.where + ": its loss matters only to --backend packet");
  if (!section.present()) return;
  std::vector<std::string> beside_the_point;
  backends::read_packet_spec(section, scenario.cluster, ideal, beside_the_point);
  scenario.warnings.push_back(
      std::string("cluster.packets matters only to --backend packet") +
      (backends::routing_asked_by(section) ? ", though load_balancing chooses the routing" : ""));
}

/// So that every backend hashes or sprays as `load_balancing` says.
void default_routing_from_packets(const Field& cluster) {
  if (!cluster.is_map()) return;
  const auto& keys = keys_of<ScenarioClusterKeys>();
  const auto routing = backends::routing_asked_by(cluster[keys.packets]);
  if (!routing) return;
  const Field fabric = cluster[keys.fabric].or_else(Value::map());
  static_cast<void>(keys_of<topology::FabricKeys>().routing.read(
      fabric, name_in(topology::routing_names, *routing)));
}

/// A layout may lack a kind of parallelism that a setting is about, so any of those is known.
void check_group(const Field& where, const std::string& name,
                 const std::vector<std::string>& groups) {
  if (std::ranges::count(groups, name) == 0 && std::ranges::count(workload::part_names, name) == 0)
    where.fail(unknown_name("group", name, groups));
}

void check_traffic_classes(const Field& packets, Scenario& scenario) {
  std::vector<std::string> names;
  for (const workload::GroupFamily& family : scenario.workload.groups) {
    names.push_back(family.name);
    if (!family.job.empty()) names.push_back(family.title());
  }
  for (const Field& group : backends::groups_in_classes(packets)) {
    check_group(group, group.key(), names);
    if (std::ranges::count(names, group.key()) == 0)
      scenario.warnings.push_back(group.where() + ": this workload has no such group");
  }
  if (scenario.simulation.packets || scenario.workload.flow_count == 0) return;
  bool has_classes = false;
  for (const workload::Program& program : scenario.workload.programs) {
    workload::for_each_op(program, [&](const workload::Op& op, double /*runs*/) {
      const auto* flow = std::get_if<workload::op::Flow>(&op.action);
      has_classes = has_classes || (flow != nullptr && flow->traffic_class > 0);
    });
  }
  if (has_classes)
    scenario.warnings.emplace_back("the class of a flow matters only to --backend packet");
}

void check_rule_groups(const Field& section, const workload::Workload& workload) {
  std::vector<std::string> names;
  for (const workload::GroupFamily& family : workload.groups) names.push_back(family.name);
  for (const Field& rule : keys_of<collectives::SettingsKeys>().rules.read(section)) {
    const Field group = rule[keys_of<collectives::RuleKeys>().group];
    if (group.present()) check_group(group, group.text(), names);
  }
}

/// A command that has no use for these tables must still not write over them.
void announce_kernel_tables(const Field& compute) {
  if (!compute.is_map()) return;
  Value unresolved = compute.value();
  static_cast<void>(keys_of<models::ComputeKeys>().kernel_tables.read_if_given(Field(unresolved)));
}

}  // namespace

void keep_setting(Value& document) {
  const auto& keys = keys_of<ScenarioKeys>();
  keys.check(Field(document));
  for (const std::string_view key :
       std::array<std::string_view, 4>{keys.workload, keys.jobs, keys.campaign, keys.simulation})
    document.erase(key);
}

std::vector<std::string> include_cluster_files(Value& scenario) {
  const auto& keys = keys_of<ClusterFileKeys>();
  const auto& file_key = keys_of<ScenarioClusterKeys>().file;
  const Field root(scenario);
  const Field cluster = root[keys.cluster];
  std::vector<std::string> included;
  while (cluster[file_key].present()) {
    const std::string path = file_key.read(cluster);
    if (std::ranges::count(included, path) > 0) cluster[file_key].fail("the file includes itself");
    included.push_back(path);

    const std::string text = cluster[file_key].parsed(read_text_file);
    if (topology::is_foreign_topology(text)) {
      cluster.value().erase(file_key);
      return topology::import_topology(text, path, cluster);
    }
    Value document = cluster[file_key].parsed(
        [&](const std::string&) { return parse_own_file(text, path, "a cluster file"); });
    const Field file(document);
    keep_setting(document);
    check_format_version(file);
    if (!file[keys.cluster].is_map()) file[keys.cluster].fail("a cluster file needs this section");
    cluster.value().erase(file_key);
    expand_short_form(document, "cluster.power.preset");  // so that the scenario can add to it
    root.value().fill_from(document);
  }
  return {};
}

Scenario read_setting(Value document, collectives::AddedAlgorithms added) {
  Scenario scenario{.added = added, .resolved = std::move(document)};
  const Field root(scenario.resolved);
  if (!root.is_map()) {
    root.fail("a scenario needs the sections 'cluster' and 'workload'; see examples/");
  }
  const auto& keys = keys_of<ScenarioKeys>();
  const auto& cluster_keys = keys_of<ScenarioClusterKeys>();
  keys.check(root);
  check_format_version(root);
  scenario.warnings = include_cluster_files(scenario.resolved);
  default_routing_from_packets(root[keys.cluster]);
  scenario.cluster = topology::read_cluster(root[keys.cluster], cluster_keys);
  scenario.names_library =
      keys.collectives.read(root)[keys_of<collectives::SettingsKeys>().library].present();
  scenario.collectives =
      collectives::read_collective_settings(keys.collectives.read(root), scenario.cluster, added);
  scenario.simulation = keys_of<SimulationKeys>().read(keys.simulation.read(root));
  scenario.campaign = keys.campaign.read_if_given(root);
  read_packets(root[keys.cluster][cluster_keys.packets], scenario);
  announce_kernel_tables(root[keys.compute]);
  return scenario;
}

Scenario read_scenario(Value document, collectives::AddedAlgorithms added) {
  Scenario scenario = read_setting(std::move(document), added);
  const Field root(scenario.resolved);
  const auto& keys = keys_of<ScenarioKeys>();
  read_jobs(root, scenario);
  if (!scenario.workload.library.empty() && !scenario.names_library &&
      collectives::is_vendors(scenario.collectives.library)) {
    root[keys.collectives].value().set(keys_of<collectives::SettingsKeys>().library,
                                       scenario.workload.library);
    scenario.collectives =
        collectives::read_collective_settings(root[keys.collectives], scenario.cluster, added);
  }
  if (!scenario.workload.training && !scenario.workload.serving && root[keys.compute].present()) {
    workload::check_compute_section(root[keys.compute], scenario.cluster);
  }
  check_rule_groups(root[keys.collectives], scenario.workload);
  check_traffic_classes(root[keys.cluster][keys_of<ScenarioClusterKeys>().packets], scenario);
  if (scenario.campaign &&
      (!scenario.jobs.empty() || root[keys.workload]["kind"].text() != "training"))
    root[keys.campaign].fail("a campaign needs one workload, of kind 'training'");
  return scenario;
}

Value recipe_scenario(const std::string& name) {
  return workload::find_recipe(name).scenario;
}

}  // namespace weft::simulation
