#include "workload/training/recipes.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/presets.hpp"
#include "core/text.hpp"

namespace weft::workload {

PresetShelf recipe_presets();

namespace {

Recipe make_recipe(const std::string& model, const Value& file, const Value& entry) {
  const Value* alias = entry.find("alias_of");
  const Value* settings = alias != nullptr ? file.find("recipes")->find(alias->text()) : &entry;
  const auto parts = split(entry.key(), '-');
  ensure(settings != nullptr && parts.size() == 3, "a recipe is well formed");

  Recipe recipe{.name = model + "-" + entry.key(),
                .alias_of = alias != nullptr ? model + "-" + alias->text() : "",
                .scenario = Value::map()};
  const Location where = Location::named("recipe " + recipe.name);
  recipe.scenario.locate(where).set("version", 1);
  Value& cluster = recipe.scenario.set("cluster", Value::map()).locate(where);
  cluster.set("preset", parts[0]).locate(where);
  Value& workload = recipe.scenario.set("workload", *file.find("common")).locate(where);
  workload.set("precision", parts[1]).locate(where);
  for (const Value& setting : settings->children()) {
    (setting.key() == "gpus" ? cluster : workload).set(setting.key(), setting).locate(where);
  }
  if (const Value* nodes = file.find("nodes_per_domain")->find(parts[0])) {
    cluster.set("nodes_per_domain", *nodes);
  }
  return recipe;
}

}  // namespace

std::string Recipe::summary() const {
  const Value& workload = *scenario.find("workload");
  std::vector<std::string> parts{scenario.find("cluster")->find("gpus")->text() + " GPUs",
                                 "batch " + workload.find("global_batch")->text()};
  for (const Value& degree : workload.find("parallel")->children()) {
    parts.push_back(degree.key() + " " + degree.text());
  }
  if (const Value* sharding = workload.find("data_parallel")) parts.push_back(sharding->text());
  return alias_of.empty() ? join(parts) : fmt::format("{} (alias of {})", join(parts), alias_of);
}

std::vector<Recipe> recipes() {
  std::vector<Recipe> all;
  for (const Preset& preset : recipe_presets().all()) {
    const Value file = preset.parse();
    for (const Value& entry : file.find("recipes")->children()) {
      all.push_back(make_recipe(std::string(preset.name), file, entry));
    }
  }
  std::ranges::sort(all, {}, &Recipe::name);
  return all;
}

Recipe find_recipe(const std::string& name) {
  const std::vector<Recipe> all = recipes();
  const auto found = std::ranges::find(all, name, &Recipe::name);
  if (found != all.end()) return *found;

  // List the recipes of the same model and GPU, or failing those, all.
  std::vector<std::string> same_gpu;
  std::vector<std::string> every;
  for (const Recipe& recipe : all) {
    const std::size_t precision = recipe.name.rfind('-', recipe.name.rfind('-') - 1);
    if ((name + "-").starts_with(recipe.name.substr(0, precision + 1))) {
      same_gpu.push_back(recipe.name);
    }
    every.push_back(recipe.name);
  }
  throw InputError(fmt::format("there is no recipe '{}'. These exist{}:\n  {}", name,
                               same_gpu.empty() ? "" : " for that model and GPU",
                               join(same_gpu.empty() ? every : same_gpu, "\n  ")));
}

}  // namespace weft::workload
