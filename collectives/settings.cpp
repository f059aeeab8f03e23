#include "collectives/settings.hpp"

#include "collectives/files/algorithm_file.hpp"
#include "collectives/plan/algorithm.hpp"
#include "core/field.hpp"

namespace weft::collectives {
namespace {

bool is_forced(const Field& field) {
  return field.present() && field.text() != "auto";
}

Rule read_rule(const Field& entry, AddedAlgorithms added) {
  entry.allow_keys({"group", "op", "min_size", "max_size", "algorithm", "protocol", "channels"});
  Rule rule{.where = entry.where()};
  if (entry["group"].present()) rule.group = entry["group"].text();
  if (entry["op"].present()) rule.operation = entry["op"].choice<Operation>(operation_names);
  if (entry["min_size"].present()) rule.min_size = entry["min_size"].bytes();
  if (entry["max_size"].present()) rule.max_size = entry["max_size"].bytes();
  if (rule.max_size < rule.min_size) entry["max_size"].fail("is below min_size");

  if (const Field name = entry["algorithm"]; name.present() && names_algorithm_file(name.text())) {
    rule.from_file = read_algorithm_file(name.path());
    rule.algorithm = rule.from_file.get();
  } else if (is_forced(name)) {
    rule.algorithm = name.parsed([added](const auto& text) { return find_algorithm(text, added); });
  }
  if (is_forced(entry["protocol"]))
    rule.protocol = entry["protocol"].choice<Protocol>(protocol_names);
  if (is_forced(entry["channels"])) rule.channels = entry["channels"].integer(1, 64);
  return rule;
}

/// Completes the profile from the presets, and reads it.
Profile resolve_profile(const Field& section, const topology::Cluster& cluster, Library library) {
  const Preset* preset = library_presets().find(cluster.preset);
  ensure(preset != nullptr, "every cluster preset has a library profile");
  Value defaults = preset->parse();
  for (const Preset& shared : shared_library_presets().all()) defaults.fill_from(shared.parse());
  Value& built_in = Field(defaults)["collectives"]["profile"].value();

  const std::string_view transport = name_in(topology::transport_names, cluster.transport);
  const std::string_view engine = name_in(library_names, engine_behind(library));
  const auto engines = std::span(library_names).subspan(1);
  std::vector<std::string_view> subsections(topology::transport_names.begin(),
                                            topology::transport_names.end());
  subsections.insert(subsections.end(), engines.begin(), engines.end());
  for (const std::string_view name : subsections) {
    if (name != transport && name != engine && !section[name].present()) built_in.erase(name);
  }
  section.value().fill_from(built_in);

  Profile profile = read_profile(section, subsections);
  for (const std::string_view name : topology::transport_names) {
    if (section[name].present()) read_network_costs(section[name]);
  }
  for (const std::string_view name : engines) {
    if (section[name].present()) read_inference_costs(section[name]);
  }
  profile.network = read_network_costs(section[transport]);
  profile.inference = read_inference_costs(section[engine]);
  return profile;
}

}  // namespace

bool Rule::matches(std::string_view group_name, const Collective& collective) const {
  const bool can_run = algorithm != nullptr ? algorithm->implements(collective.operation)
                                            : protocol != Protocol::ll128 ||
                                                  !is_point_to_point(collective.operation);
  const bool operation_matches = operation ? *operation == collective.operation : can_run;
  return operation_matches && (!group || *group == group_name) && collective.size >= min_size &&
         collective.size <= max_size;
}

CollectiveSettings read_collective_settings(const Field& section, const topology::Cluster& cluster,
                                            AddedAlgorithms added) {
  section.allow_keys({"library", "pxn", "rules", "profile"});
  CollectiveSettings settings;
  settings.library = section["library"].or_else("nccl").choice<Library>(library_names);
  settings.pxn = section["pxn"].or_else(true).boolean();
  for (const Field& entry : section["rules"].or_else(Value::list()).items()) {
    settings.rules.push_back(read_rule(entry, added));
  }
  settings.profile =
      resolve_profile(section["profile"].or_else(Value::map()), cluster, settings.library);
  return settings;
}

}  // namespace weft::collectives
