#include "core/keys.hpp"

#include <algorithm>
#include <array>

namespace weft::inline core {
namespace {

constexpr std::array<std::string_view, 4> basis_names{"", "measured", "fitted", "assumed"};

}  // namespace

Field KeyEntry::in(const Field& section) const {
  const bool has_default = traits.fallback.kind() != Value::Kind::null;
  return has_default ? section[name].or_else(traits.fallback) : section[name];
}

KeyEntry KeyTable::enter(KeyEntry entry) {
  ensure(std::ranges::count(entries_, entry.name, &KeyEntry::name) == 0, "a key is declared once");
  entries_.push_back(entry);
  return entry;
}

void KeyTable::check(const Field& section) const {
  const auto is_declared = [this](const Value& given) {
    return std::ranges::find(entries_, given.key(), &KeyEntry::name) != entries_.end();
  };
  if (section.is_map() && std::ranges::all_of(section.value().children(), is_declared)) return;
  std::vector<std::string_view> names;
  for (const KeyEntry& entry : entries_) names.push_back(entry.name);
  section.allow_keys(names);
}

Value KeyTable::schema(Value& definitions) const {
  Value properties = Value::map();
  Value required = Value::list();
  for (const auto& [name, help, traits] : entries_) {
    Value& property = properties.set(name, traits.form(definitions));
    property.set("description", help);
    if (traits.fallback.is_scalar()) property.set("default", traits.fallback);
    if (traits.basis != Basis::none) property.set("x-source", name_in(basis_names, traits.basis));
    if (traits.is_required) required.push(name);
  }
  Value schema = Value::map();
  Value& types = schema.set("type", Value::list());
  types.push("object");
  if (required.children().empty()) {
    types.push("null");  // a heading with nothing under it
  } else {
    schema.set("required", std::move(required));
  }
  schema.set("additionalProperties", false);
  schema.set("properties", std::move(properties));
  return schema;
}

}  // namespace weft::inline core
