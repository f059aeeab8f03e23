#include "api/schema/schema.hpp"

#include <algorithm>

#include "api/schema/derived.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::api {
namespace {

constexpr std::string_view reference_prefix = "#/definitions/";

/// YAML's scalars are read as text, and JSON Schema needs their types.
void restore_types(Value& value) {
  for (Value& child : value.children()) restore_types(child);
  if (value.kind() != Value::Kind::text) return;
  if (const auto number = to_integer(value.text())) {
    value.assign(*number);
  } else if (value.text() == "true" || value.text() == "false") {
    value.assign(value.text() == "true");
  }
}

Value reference_to(const std::string& pointer) {
  Value schema = Value::map();
  schema.set("$ref", std::string(reference_prefix) + pointer);
  return schema;
}

class Definitions {
 public:
  Definitions() : all_(derived_definitions()) {
    for (const Preset& source : schema_sources().all()) all_.fill_from(source.parse());
    restore_types(all_);
    add_dotted_keys();
  }

  /// A definition in plain JSON Schema, without `like`.
  [[nodiscard]] Value expanded(std::string_view name) const {
    const Value* found = all_.find(name);
    ensure(found != nullptr, "a schema names only definitions that exist");
    Value schema = *found;
    expand(schema);
    return schema;
  }

  /// Adds to `used` the definitions that `schema` refers to, and those that they do.
  void collect(const Value& schema, Value& used) const {
    for (const Value& child : schema.children()) collect(child, used);
    const std::string_view name = referred_by(schema);
    if (!name.empty() && used.find(name) == nullptr) collect(used.set(name, expanded(name)), used);
  }

 private:
  static std::string_view referred_by(const Value& schema) {
    const Value* reference = schema.find("$ref");
    if (reference == nullptr) return {};
    return split(std::string_view(reference->text()).substr(reference_prefix.size()), '/').front();
  }

  void expand(Value& schema) const {
    for (Value& child : schema.children()) expand(child);
    if (const Value* like = schema.find("like")) {
      const Value model = expanded(like->text());
      schema.erase("like");
      schema.fill_from(model);
    }
  }

  /// Lists the forms of each key at or below `schema`: one for each kind of workload that has it.
  void find_forms(const Value& schema, const std::string& prefix, Value& forms) const {
    if (const auto name = referred_by(schema); !name.empty()) {
      find_forms(expanded(name), prefix, forms);
    }
    for (const Value& part : schema.children()) {
      if (part.key() == "then") find_forms(part, prefix, forms);
      for (const Value& inner : part.children()) {
        if (part.key() == "anyOf" || part.key() == "allOf") find_forms(inner, prefix, forms);
        if (part.key() != "properties" || !inner.is_map()) continue;
        const std::string key = prefix + inner.key();
        if (forms.find(key) == nullptr) forms.set(key, Value::list());
        forms.find(key)->push(inner);
        find_forms(inner, key + ".", forms);
      }
    }
  }

  /// A study names a scenario's keys with dots, and gives each a value or a list of values.
  void add_dotted_keys() {
    Value forms = Value::map();
    find_forms(expanded("scenario"), "", forms);
    Value& values =
        all_.set("dotted_values", expanded("dotted_keys")).set("properties", Value::map());
    Value& lists =
        all_.set("dotted_lists", expanded("dotted_keys")).set("properties", Value::map());
    for (const Value& key : forms.children()) {
      Value& value = values.set(key.key(), Value::map());
      value.set("anyOf", key);
      Value& list = lists.set(key.key(), expanded("list"));
      list.set("items", reference_to("dotted_values/properties/" + key.key()));
      if (const Value* description = key.children().front().find("description")) {
        value.set("description", *description);
        list.set("description", *description);
      }
    }
  }

  Value all_;
};

}  // namespace

Value file_schema(std::string_view kind) {
  const std::vector<std::string> kinds{"scenario", "cluster", "study"};
  if (std::ranges::count(kinds, kind) == 0) throw InputError(unknown_name("kind", kind, kinds));

  const Definitions definitions;
  Value schema = Value::map();
  schema.set("$schema", "http://json-schema.org/draft-07/schema#");
  schema.fill_from(definitions.expanded(std::string(kind) + "_file"));
  Value used = Value::map();
  definitions.collect(schema, used);
  schema.set("definitions", std::move(used));
  return schema;
}

}  // namespace weft::api
