#include "core/value.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::inline core {

Location Location::named(std::string name) {
  return {.source = std::make_shared<const Source>(Source{.name = std::move(name)})};
}

std::string Location::describe() const {
  if (!source) return "input";
  return line > 0 ? fmt::format("{}:{}", source->name, line) : source->name;
}

Value::Value() = default;
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

Value::Value(Kind kind, std::string text) : kind_(kind), text_(std::move(text)) {}
Value::Value(std::string text) : Value(Kind::text, std::move(text)) {}
Value::Value(std::string_view text) : Value(std::string(text)) {}
Value::Value(const char* text) : Value(std::string(text)) {}
Value::Value(bool flag) : Value(Kind::boolean, flag ? "true" : "false") {}

Value::Value(double number) : Value(Kind::number, fmt::format("{}", number)) {
  ensure(std::isfinite(number), "a document holds only finite numbers");
}

Value Value::list() {
  return {Kind::list, ""};
}

Value Value::map() {
  return {Kind::map, ""};
}

const Value* Value::find(std::string_view key) const {
  if (!is_map()) return nullptr;
  const auto found = std::ranges::find(children_, key, &Value::key_);
  return found == children_.end() ? nullptr : &*found;
}

Value* Value::find(std::string_view key) {
  if (!is_map()) return nullptr;
  const auto found = std::ranges::find(children_, key, &Value::key_);
  return found == children_.end() ? nullptr : &*found;
}

Value& Value::set(std::string_view key, Value value) {
  ensure(is_map(), "only a map has keys");
  value.key_ = key;
  if (Value* existing = find(key)) return *existing = std::move(value);
  return children_.emplace_back(std::move(value));
}

void Value::set_path(std::string_view dotted_key, Value value) {
  const Location where = value.location_;
  const auto refuse = [&](const std::string& why) {
    return InputError(fmt::format("{}: {}: {}", where.describe(), dotted_key, why));
  };
  Value* at = this;
  for (const std::string_view key : split(dotted_key, '.')) {
    if (key.empty()) throw refuse("write a dotted key such as workload.parallel.tp");
    if (at->is_list()) {
      const auto index = to_integer(key);
      if (!index || *index < 0 || *index >= std::ssize(at->children_)) {
        throw refuse(fmt::format("'{}' is a list of {}, numbered from 0", at->key_,
                                 counted(std::ssize(at->children_), "item")));
      }
      at = &*std::next(at->children_.begin(), *index);
      continue;
    }
    if (at->is_scalar()) {
      throw refuse(
          fmt::format("'{0}' is the single value '{1}' and has no keys; set the whole of "
                      "it, as in {0}={{...}}",
                      at->key_, at->text_));
    }
    at->kind_ = Kind::map;
    Value* child = at->find(key);
    at = child != nullptr ? child : &at->set(key, Value()).locate(where);
  }
  at->assign(std::move(value));
  at->location_ = where;
}

void Value::erase(std::string_view key) {
  children_.remove_if([&](const Value& child) { return child.key_ == key; });
}

Value& Value::push(Value value) {
  ensure(is_list(), "only a list has items");
  value.key_.clear();
  return children_.emplace_back(std::move(value));
}

void Value::assign(Value content) {
  kind_ = content.kind_;
  text_ = std::move(content.text_);
  children_ = std::move(content.children_);
}

void Value::fill_from(const Value& defaults) {
  if (kind_ == Kind::null && defaults.is_map()) kind_ = Kind::map;
  if (!is_map() || !defaults.is_map()) return;
  for (const Value& entry : defaults.children_) {
    if (Value* own = find(entry.key_)) {
      own->fill_from(entry);
    } else {
      children_.push_back(entry);
    }
  }
}

Value& Value::locate(Location location) {
  location_ = std::move(location);
  return *this;
}

}  // namespace weft::inline core
