#include "workload/program/file/keys.hpp"

#include <algorithm>

namespace weft::workload::program_file {

Type<Part> part_type() {
  return type::choice<Part>(part_names);
}

Type<Field> ops_type() {
  const Form op = [](Value& definitions) {
    Value schema = op_keys().schema(definitions);
    schema.set("type", "object");
    schema.set("minProperties", 1);
    return schema;
  };
  return type::field(form::list_of(form::named("op", op)));
}

Type<Field> peer_type() {
  return type::field(
      form::any_of({type::integer(0).traits.form, form::pattern("^[0-9]+$|^self *[-+] *[0-9]+$")}));
}

Type<Field> pair_sizes_type() {
  const Form size = type::size().traits.form;
  return type::field(form::any_of({size, form::list_of(form::list_of(size))}));
}

Type<double> factor_type() {
  return type::number(0, 1000);
}

void VerbTable::check_options(const Field& entry, std::string_view verb) const {
  entry.allow_keys(keys_by_verb_[index_of(verb)]);
}

void VerbTable::allow(std::string_view key, const Names& verbs) {
  for (const std::string_view verb : verbs) keys_by_verb_[index_of(verb)].push_back(key);
}

VerbTable::Names VerbTable::all_but(const Names& excluded) const {
  Names rest = verbs_;
  for (const std::string_view verb : excluded) std::erase(rest, verb);
  return rest;
}

std::size_t VerbTable::index_of(std::string_view verb) const {
  const auto found = std::ranges::find(verbs_, verb);
  ensure(found != verbs_.end(), "a verb is declared before it is used");
  return found - verbs_.begin();
}

VerbTable::Names collectives_and(VerbTable::Names others) {
  others.insert(others.end(), collectives::operation_names.begin(),
                collectives::operation_names.end());
  return others;
}

}  // namespace weft::workload::program_file
