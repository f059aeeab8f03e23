#include "collectives/settings.hpp"

#include "collectives/files/algorithm_file.hpp"
#include "collectives/plan/algorithm.hpp"
#include "collectives/settings_keys.hpp"
#include "topology/family.hpp"

namespace weft::collectives {
namespace {

bool is_forced(const Field& field) {
  return field.present() && field.text() != automatic;
}

Rule read_rule(const Field& entry, AddedAlgorithms added) {
  const auto& keys = keys_of<RuleKeys>();
  Rule rule = keys.read(entry);
  rule.where = entry.where();
  rule.min_size = keys.min_size.read_if_given(entry).value_or(rule.min_size);
  rule.max_size = keys.max_size.read_if_given(entry).value_or(rule.max_size);
  if (rule.max_size < rule.min_size) entry[keys.max_size].fail("is below min_size");

  if (const Field name = entry[keys.algorithm];
      name.present() && names_algorithm_file(name.text())) {
    const AlgorithmFile file = read_algorithm_file(name.path());
    rule.file_sizes = {file.min_size, file.max_size.value_or(rule.file_sizes.most)};
    rule.from_file = file.algorithm;
    rule.algorithm = rule.from_file.get();
  } else if (is_forced(name)) {
    rule.algorithm = name.parsed([added](const auto& text) { return find_algorithm(text, added); });
  }
  if (is_forced(entry[keys.protocol])) rule.protocol = keys.protocol.read(entry);
  if (is_forced(entry[keys.channels])) rule.channels = keys.channels.read(entry);
  return rule;
}

}  // namespace

Form algorithm_form() {
  const auto built_in = [] {
    std::vector<std::string> names;
    for (const Algorithm* algorithm : all_algorithms()) names.emplace_back(algorithm->name());
    return names;
  };
  return form::any_of({form::words(built_in), form::pattern("[./]")});
}

bool Rule::matches(std::string_view group_name, const Collective& collective) const {
  const bool can_run = algorithm != nullptr ? algorithm->implements(collective.operation)
                                            : protocol != Protocol::ll128 ||
                                                  !is_point_to_point(collective.operation);
  const bool operation_matches = operation ? *operation == collective.operation : can_run;
  return operation_matches && (!group || *group == group_name) && collective.size >= min_size &&
         collective.size <= max_size && file_sizes.holds(collective.size);
}

Library vendors_library(std::string_view preset) {
  const Preset* found = library_presets().find(preset);
  if (found == nullptr) return Library::nccl;
  Value file = parse_with_ancestors(library_presets(), *found);
  const Field generation = Field(file)["collectives"]["profile"]["generation"];
  return is_amds(generation.choice<Generation>(generation_names)) ? Library::rccl : Library::nccl;
}

CollectiveSettings read_collective_settings(const Field& section, const topology::Cluster& cluster,
                                            AddedAlgorithms added) {
  const auto& keys = keys_of<SettingsKeys>();
  const bool is_direct = !cluster.fabric.shape->dimensions().empty();
  const bool is_named = section[keys.library].present();
  const Library library = keys.library.read(section, is_direct ? "best" : "nccl");
  CollectiveSettings settings = keys.read(section);
  settings.library = library;
  const Bytes buffer = keys.buffer_size.read(section);
  if (buffer < 32_KiB) section[keys.buffer_size].fail("the least is 32KiB");
  for (const Field& entry : keys.rules.read(section)) {
    settings.rules.push_back(read_rule(entry, added));
  }
  settings.profile = read_profile(keys.profile.read(section), cluster, settings.library);
  settings.profile.buffer.simple = buffer;
  if (library == Library::nccl && !is_named && is_amds(settings.profile.generation)) {
    settings.library = Library::rccl;
    section.value().set(keys.library, name_in(library_names, Library::rccl));
  } else if (library == Library::rccl && !is_amds(settings.profile.generation)) {
    section[keys.library].fail(
        "RCCL runs only on AMD's GPUs; use nccl, or a preset such as mi300x");
  }
  return settings;
}

}  // namespace weft::collectives
