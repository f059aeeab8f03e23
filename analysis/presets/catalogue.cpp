#include "analysis/presets/catalogue.hpp"

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "collectives/built_in_profile.hpp"
#include "core/errors.hpp"
#include "core/result_document.hpp"
#include "core/text.hpp"
#include "core/yaml.hpp"
#include "models/presets/presets.hpp"
#include "topology/cluster.hpp"
#include "workload/training/recipes.hpp"

namespace weft::analysis {
namespace {

struct Entry {
  std::string name;
  std::string summary;
  std::string text;
};

struct Category {
  std::string name;
  std::vector<Entry> entries;
};

Category from_shelf(std::string name, const PresetShelf& shelf) {
  Category category{std::move(name)};
  for (const Preset& preset : shelf.all()) {
    category.entries.push_back({std::string(preset.name), std::string(preset.summary()),
                                text_with_ancestors(shelf, preset)});
  }
  return category;
}

std::string without_lines(std::string_view text, std::initializer_list<std::string_view> starts) {
  std::string rest;
  for (const std::string_view line : split(trim(text), '\n')) {
    const auto opens_line = [line](std::string_view start) { return line.starts_with(start); };
    if (std::ranges::none_of(starts, opens_line)) rest += fmt::format("{}\n", line);
  }
  return rest;
}

/// Each layer keeps its own section of a cluster. Together they make one cluster file.
Category clusters() {
  Category category = from_shelf("clusters", topology::cluster_presets());
  const PresetShelf gpus = models::gpu_presets();
  for (Entry& entry : category.entries) {
    const std::string_view section = "\ncluster:\n";
    entry.text.insert(entry.text.find(section) + section.size(), "  preset: " + entry.name + "\n");
    entry.text +=
        fmt::format("\n{}\n{}", collectives::built_in_profile_text(entry.name),
                    without_lines(text_with_ancestors(gpus, *gpus.find(entry.name)), {"version:"}));
  }
  return category;
}

Category recipe_scenarios() {
  Category category{"recipes"};
  for (const workload::Recipe& recipe : workload::recipes()) {
    category.entries.push_back({recipe.name, recipe.summary(), to_yaml(recipe.scenario)});
  }
  return category;
}

std::vector<Category> all_categories() {
  return {clusters(), from_shelf("models", models::model_presets()),
          from_shelf("stacks", models::stack_presets()),
          from_shelf("engines", models::engine_presets()), recipe_scenarios()};
}

Value heading_of(const Entry& entry) {
  Value fields = Value::map();
  fields.set("name", entry.name);
  fields.set("summary", entry.summary);
  return fields;
}

Value list(const std::vector<Category>& categories) {
  Value fields = Value::map();
  for (const Category& category : categories) {
    Value& items = fields.set(category.name, Value::list());
    for (const Entry& entry : category.entries) items.push(heading_of(entry));
  }
  return result_document(fields, {});
}

}  // namespace

Value list_presets() {
  return list(all_categories());
}

Value look_up_preset(const std::string& name) {
  std::vector<std::string> valid;
  for (const Category& category : all_categories()) {
    if (category.name == name) return list({category});
    valid.push_back(category.name);
    for (const Entry& entry : category.entries) {
      valid.push_back(entry.name);
      if (entry.name != name) continue;
      Value fields = heading_of(entry);
      fields.set("yaml", entry.text);
      return result_document(fields, {});
    }
  }
  throw InputError(unknown_name("preset", name, valid));
}

}  // namespace weft::analysis
