#include "api/schema/derived.hpp"

#include <array>
#include <functional>

#include "collectives/plan/algorithm.hpp"
#include "models/kernels/profiles.hpp"
#include "models/presets/presets.hpp"
#include "topology/cluster.hpp"
#include "workload/training/recipes.hpp"

namespace weft::api {
namespace {

template <class Items, class Name>
Value names_of(const Items& items, Name name) {
  Value schema = Value::map();
  Value& names = schema.set("enum", Value::list());
  for (const auto& item : items) names.push(std::invoke(name, item));
  return schema;
}

Value like(std::string_view definition) {
  Value schema = Value::map();
  schema.set("like", definition);
  return schema;
}

template <class Costs>
Value library_parameters() {
  // In the order of Parameter::place.
  constexpr std::array<std::string_view, 4> types{"time", "rate_or_unlimited", "share", "size"};
  Value section = like("section");
  Value& keys = section.set("properties", Value::map());
  Costs costs;
  for (const collectives::Parameter& parameter : collectives::parameters_of(costs)) {
    keys.set(parameter.key, like(types.at(parameter.place.index())))
        .set("description", parameter.meaning);
  }
  return section;
}

template <class Fitted>
Value fitted_parameters(std::span<const models::FittedParameter<Fitted>> parameters) {
  Value section = like("section");
  Value& keys = section.set("properties", Value::map());
  for (const models::FittedParameter<Fitted>& parameter : parameters) {
    Value& schema = keys.set(parameter.key, like(parameter.is_time ? "time" : "amount"));
    if (parameter.is_time) continue;
    schema.set("minimum", parameter.least);
    schema.set("maximum", parameter.most);
  }
  return section;
}

}  // namespace

Value derived_definitions() {
  Value all = Value::map();
  all.set("cluster_names", names_of(topology::cluster_presets().all(), &Preset::name));
  all.set("model_names", names_of(models::model_presets().all(), &Preset::name));
  all.set("stack_names", names_of(models::stack_presets().all(), &Preset::name));
  all.set("recipe_names", names_of(workload::recipes(), &workload::Recipe::name));
  all.set("algorithm_names",
          names_of(collectives::all_algorithms(), &collectives::Algorithm::name));
  all.set("profile_parameters", library_parameters<collectives::Profile>());
  all.set("network_parameters", library_parameters<collectives::NetworkCosts>());
  all.set("engine_parameters", library_parameters<collectives::InferenceCosts>());
  all.set("gpu_parameters", fitted_parameters(models::gpu_parameters()));
  all.set("stack_parameters", fitted_parameters(models::stack_parameters()));
  return all;
}

}  // namespace weft::api
