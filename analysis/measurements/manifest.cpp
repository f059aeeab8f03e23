#include "analysis/measurements/formats.hpp"
#include "analysis/measurements/vocabulary.hpp"
#include "collectives/settings.hpp"
#include "core/field.hpp"
#include "core/yaml.hpp"

namespace weft::analysis::measurements {
namespace {

void allow_facts_and(const Field& map, Field::Names others) {
  std::vector<std::string_view> keys = others;
  keys.insert(keys.end(),
              {"op", "algorithm", "protocol", "library", "preset", "ranks", "nodes",
               "gpus_per_node", "nodes_per_domain", "nics_per_node", "nic_bandwidth", "transport"});
  map.allow_keys(keys);
}

void read_facts(const Field& map, Input& input) {
  Conditions& conditions = input.conditions;
  const auto read_count = [&](std::string_view key, std::optional<int>& count) {
    if (map[key].present()) count = map[key].integer(1, topology::Cluster::max_gpus);
  };
  read_count("ranks", input.ranks);
  read_count("nodes", conditions.nodes);
  read_count("gpus_per_node", conditions.gpus_per_node);
  read_count("nodes_per_domain", conditions.nodes_per_domain);
  read_count("nics_per_node", conditions.nics_per_node);
  if (const Field f = map["op"]; f.present()) input.operation = f.parsed(parse_operation);
  if (const Field f = map["algorithm"]; f.present())
    conditions.algorithm = f.parsed(parse_algorithm);
  if (const Field f = map["protocol"]; f.present()) conditions.protocol = f.parsed(parse_protocol);
  if (const Field f = map["library"]; f.present()) {
    conditions.library = collectives::library_names.at(f.one_of(collectives::library_names));
  }
  if (const Field f = map["preset"]; f.present()) {
    conditions.preset = topology::cluster_presets().named_by(f).name;
  }
  if (const Field f = map["nic_bandwidth"]; f.present()) conditions.nic_bandwidth = f.rate();
  if (const Field f = map["transport"]; f.present()) {
    conditions.transport = f.choice<topology::Transport>(topology::transport_names);
  }
}

}  // namespace

std::vector<Input> read_manifest(const std::string& path) {
  Value content = read_yaml_file(path);
  const Field document(content);
  check_format_version(document);
  allow_facts_and(document, {"version", "files"});
  Input for_all;
  read_facts(document, for_all);

  std::vector<Input> inputs;
  for (const Field& entry : document["files"].items()) {
    Input& input = inputs.emplace_back(for_all);
    if (entry.is_map()) {
      allow_facts_and(entry, {"file"});
      read_facts(entry, input);
    }
    input.path = (entry.is_map() ? entry["file"] : entry).path();
  }
  if (inputs.empty()) document["files"].fail("list at least one file");
  return inputs;
}

}  // namespace weft::analysis::measurements
