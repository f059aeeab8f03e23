#include "api/schema/dotted_keys.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "core/json.hpp"
#include "core/text.hpp"

namespace weft::api {
namespace {

/// Finds the schemas of every dotted key. A key has several if it belongs to several variants of
/// its section, such as kinds of workload.
class KeyFinder {
 public:
  explicit KeyFinder(const Value& definitions) : definitions_(definitions) {}

  void search(const Value& schema, const std::string& prefix) {
    for (const Value& part : schema.children()) {
      const std::string& keyword = part.key();
      if (keyword == "$ref") {
        search(*definitions_.find(split(part.text(), '/').back()), prefix);
      } else if (keyword == "then") {
        search(part, prefix);
      } else if (keyword == "anyOf" || keyword == "allOf") {
        for (const Value& choice : part.children()) search(choice, prefix);
      } else if (keyword == "properties") {
        for (const Value& property : part.children()) add(prefix + property.key(), property);
      } else if (keyword == "additionalProperties" && part.is_map()) {
        own_names_.push_back(prefix);
      }
    }
  }

  /// A list of schemas under each dotted key.
  [[nodiscard]] const Value& found() const { return found_; }

  /// Matches the keys that cannot be listed: those inside a list, or under a name of the user's.
  [[nodiscard]] std::string open_pattern() const {
    std::string pattern = R"(\.[0-9]+(\.|$))";
    for (const std::string& prefix : own_names_) {
      pattern += "|^";
      for (const char letter : prefix) pattern += letter == '.' ? "\\." : std::string(1, letter);
    }
    return pattern;
  }

 private:
  void add(const std::string& key, const Value& schema) {
    Value* known = found_.find(key);
    if (known == nullptr) known = &found_.set(key, Value::list());
    const auto is_same = [&](const Value& other) { return to_json(other) == to_json(schema); };
    if (std::ranges::any_of(known->children(), is_same)) return;
    known->push(schema);
    search(schema, key + ".");
  }

  const Value& definitions_;
  Value found_ = Value::map();
  std::vector<std::string> own_names_;
};

}  // namespace

void define_dotted_keys(const Value& scenario, Value& definitions) {
  KeyFinder finder(definitions);
  finder.search(scenario, "");

  Value section = from_json(R"({"type": ["object", "null"], "additionalProperties": false})");
  section.set("patternProperties", Value::map()).set(finder.open_pattern(), Value::map());
  Value& values = definitions.set("dotted_values", section).set("properties", Value::map());
  Value& lists = definitions.set("dotted_lists", section).set("properties", Value::map());
  for (const Value& key : finder.found().children()) {
    const Value& description = *key.children().front().find("description");
    Value& value = values.set(key.key(), Value::map());
    value.set("description", description);
    value.set("anyOf", key);
    Value& list = lists.set(key.key(), Value::map());
    list.set("description", description);
    list.set("type", "array");
    list.set("items", Value::map())
        .set("$ref", "#/definitions/dotted_values/properties/" + key.key());
  }
}

}  // namespace weft::api
