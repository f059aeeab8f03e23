#include "core/json.hpp"

#include <nlohmann/json.hpp>

#include "core/errors.hpp"

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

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

}  // namespace

std::string to_json(const Value& document) {
  return convert(document).dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace weft
