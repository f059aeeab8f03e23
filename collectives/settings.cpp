#include "collectives/settings.hpp"

#include "collectives/algorithm.hpp"
#include "core/field.hpp"

namespace weft {
namespace {

bool is_forced(const Field& field) {
  return field.present() && field.text() != "auto";
}

Rule read_rule(const Field& entry) {
  entry.allow_keys({"group", "op", "min_size", "max_size", "algorithm", "protocol", "channels"});
  Rule rule{.where = entry.where()};
  if (entry["group"].present()) rule.group = entry["group"].text();
  if (entry["op"].present()) rule.operation = entry["op"].choice<Operation>(operation_names);
  if (entry["min_size"].present()) rule.min_size = entry["min_size"].bytes();
  if (entry["max_size"].present()) rule.max_size = entry["max_size"].bytes();
  if (rule.max_size < rule.min_size) entry["max_size"].fail("is below min_size");

  if (is_forced(entry["algorithm"])) rule.algorithm = entry["algorithm"].parsed(find_algorithm);
  if (is_forced(entry["protocol"]))
    rule.protocol = entry["protocol"].choice<Protocol>(protocol_names);
  if (is_forced(entry["channels"])) rule.channels = entry["channels"].integer(1, 64);
  return rule;
}

}  // namespace

bool Rule::matches(std::string_view group_name, const Collective& collective) const {
  const bool operation_matches =
      operation ? *operation == collective.operation
                : algorithm == nullptr || algorithm->implements(collective.operation);
  return operation_matches && (!group || *group == group_name) && collective.size >= min_size &&
         collective.size <= max_size;
}

CollectiveSettings read_collective_settings(const Field& section, const Cluster& cluster) {
  section.allow_keys({"library", "pxn", "rules", "profile"});
  const Preset* preset = library_presets().find(cluster.preset);
  ensure(preset != nullptr, "every cluster preset has a library profile");

  CollectiveSettings settings;
  settings.library = section["library"].or_else("nccl").choice<Library>(library_names);
  settings.pxn = section["pxn"].or_else(true).boolean();
  for (const Field& entry : section["rules"].or_else(Value::list()).items()) {
    settings.rules.push_back(read_rule(entry));
  }
  section.value().fill_from(*preset->parse().find("collectives"));
  settings.profile = read_profile(section["profile"]);
  return settings;
}

}  // namespace weft
