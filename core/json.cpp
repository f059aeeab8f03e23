#include "core/json.hpp"

#include <algorithm>
#include <istream>
#include <vector>

#include <nlohmann/json.hpp>

#include "core/cbor.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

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

// A message is [sources, value]. A source is [name, folder], and a value is
// [kind, key, text, index of its source or -1, line, values within it...].
constexpr std::size_t first_packed_child = 5;
using Sources = std::vector<std::shared_ptr<const Source>>;

Json pack(const Value& value, Sources& sources) {
  const auto& [source, line] = value.location();
  const auto index = source ? std::ranges::find(sources, source) - sources.begin() : -1;
  if (index == std::ssize(sources)) sources.push_back(source);
  Json packed =
      Json::array({static_cast<int>(value.kind()), value.key(), value.text(), index, line});
  for (const Value& child : value.children()) packed.push_back(pack(child, sources));
  return packed;
}

Value unpack_content(Value::Kind kind, const std::string& text) {
  switch (kind) {
    case Value::Kind::null:
      return {};
    case Value::Kind::text:
      return text;
    case Value::Kind::number:
      return to_number(text).value();  // to JSON, "2" would be an integer
    case Value::Kind::integer:
    case Value::Kind::boolean:
      return convert(Json::parse(text), 0);
    case Value::Kind::list:
      return Value::list();
    case Value::Kind::map:
      return Value::map();
  }
  broken("a value has a known kind");
}

Value unpack(const Json& packed, const Sources& sources) {
  Value value = unpack_content(static_cast<Value::Kind>(packed.at(0).get<int>()),
                               packed.at(2).get_ref<const std::string&>());
  const int index = packed.at(3).get<int>();
  value.locate({index < 0 ? nullptr : sources.at(index), packed.at(4).get<int>()});
  for (std::size_t i = first_packed_child; i < packed.size(); ++i) {
    if (value.is_map()) {
      value.set(packed[i].at(1).get_ref<const std::string&>(), unpack(packed[i], sources));
    } else {
      value.push(unpack(packed[i], sources));
    }
  }
  return value;
}

}  // namespace

std::string to_cbor(const Value& document) {
  Sources sources;
  Json message = Json::array({Json::array()});
  message.push_back(pack(document, sources));
  for (const auto& source : sources) {
    message[0].push_back(Json::array({source->name, source->folder}));
  }
  std::string bytes;
  Json::to_cbor(message, bytes);
  return bytes;
}

std::optional<Value> read_cbor(std::istream& stream) {
  const Json message = Json::from_cbor(stream, /*strict=*/false, /*allow_exceptions=*/false);
  if (message.is_discarded()) return std::nullopt;
  Sources sources;
  for (const Json& source : message.at(0)) {
    sources.push_back(std::make_shared<const Source>(
        Source{source.at(0).get<std::string>(), source.at(1).get<std::string>()}));
  }
  return unpack(message.at(1), sources);
}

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
