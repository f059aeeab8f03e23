#include "core/json.hpp"

#include <nlohmann/json.hpp>

#include "core/errors.hpp"

namespace weft::inline core {
namespace {

using Json = nlohmann::ordered_json;

constexpr int max_json_depth = 200;

Json convert(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::null:
      return nullptr;
    case Value::Kind::text:
      return value.text();
    case Value::Kind::integer:
    case Value::Kind::number:
    case Value::Kind::boolean:
      return Json::parse(value.text());
    case Value::Kind::list: {
      Json items = Json::array();
      for (const Value& item : value.children()) items.push_back(convert(item));
      return items;
    }
    case Value::Kind::map: {
      Json entries = Json::object();
      for (const Value& entry : value.children()) entries[entry.key()] = convert(entry);
      return entries;
    }
  }
  broken("a value has a known kind");
}

Value convert(const Json& json, int depth) {
  if (depth > max_json_depth)
    throw InputError("nested more than " + std::to_string(max_json_depth) + " deep, the limit");
  if (json.is_string()) return json.get_ref<const std::string&>();
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_unsigned()) return json.get<std::uint64_t>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  if (json.is_number()) return json.get<double>();
  if (json.is_null()) return {};
  Value parts = json.is_array() ? Value::list() : Value::map();
  for (auto part = json.begin(); part != json.end(); ++part) {
    if (json.is_array()) {
      parts.push(convert(*part, depth + 1));
    } else {
      parts.set(part.key(), convert(*part, depth + 1));
    }
  }
  return parts;
}

}  // namespace

std::string to_json(const Value& document) {
  return convert(document).dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Value from_json(std::string_view text) {
  try {
    return convert(Json::parse(text), 0);
  } catch (const Json::exception& error) {
    throw InputError(std::string("not valid JSON: ") + error.what());
  }
}

}  // namespace weft::inline core
