#include "api/schema/schema.hpp"

#include <array>
#include <string>
#include <vector>

#include "analysis/study/study_keys.hpp"
#include "api/schema/dotted_keys.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "simulation/scenario_keys.hpp"

namespace weft::api {
namespace {

void require(Value& schema, std::string_view key) {
  schema.set("required", Value::list()).push(key);
}

void require_one_of(Value& schema, Field::Names keys) {
  Value& choices = schema.set("oneOf", Value::list());
  for (const std::string_view key : keys) require(choices.push(Value::map()), key);
}

Value scenario_schema(Value& definitions) {
  const auto& keys = keys_of<simulation::ScenarioKeys>();
  Value schema = keys.schema(definitions);
  require(schema, keys.cluster);
  require_one_of(schema, {keys.workload, keys.jobs});
  return schema;
}

Value cluster_schema(Value& definitions) {
  const auto& keys = keys_of<simulation::ClusterFileKeys>();
  Value schema = keys.schema(definitions);
  require(schema, keys.cluster);
  return schema;
}

Value study_schema(Value& definitions) {
  // Nothing is required of this scenario, since the cases may give any part of it.
  const Value& scenario =
      definitions.set("scenario", keys_of<simulation::ScenarioKeys>().schema(definitions));
  define_dotted_keys(scenario, definitions);

  const auto& keys = keys_of<analysis::StudyKeys>();
  Value schema = keys.schema(definitions);
  require_one_of(schema, {keys.scenario, keys.recipe});
  return schema;
}

struct FileKind {
  std::string_view name;
  Value (*schema)(Value& definitions);
};

constexpr auto file_kinds = std::to_array<FileKind>(
    {{"scenario", scenario_schema}, {"cluster", cluster_schema}, {"study", study_schema}});

Value complete_schema(const FileKind& kind) {
  Value schema = Value::map();
  schema.set("$schema", "http://json-schema.org/draft-07/schema#");
  schema.set("title", "Weft " + std::string(kind.name));
  schema.set("type", "object");
  Value definitions = Value::map();
  schema.fill_from(kind.schema(definitions));
  schema.set("definitions", std::move(definitions));
  return schema;
}

}  // namespace

Value file_schema(std::string_view kind) {
  std::vector<std::string> names;
  for (const FileKind& each : file_kinds) {
    if (each.name == kind) return complete_schema(each);
    names.emplace_back(each.name);
  }
  throw InputError(unknown_name("kind", kind, names));
}

}  // namespace weft::api
