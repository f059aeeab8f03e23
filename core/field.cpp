#include "core/field.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "core/file_listener.hpp"
#include "core/text.hpp"

namespace weft::inline core {
namespace {

std::vector<std::string> as_strings(std::span<const std::string_view> names) {
  return {names.begin(), names.end()};
}

std::string describe(const Value& value) {
  if (value.is_scalar()) return fmt::format("'{}'", value.text().substr(0, 200));
  if (value.is_list()) return "a list";
  return value.is_map() ? "a map" : "nothing";
}

template <class Number>
void check_range(const Field& field, Number value, Number least, Number most) {
  if (value < least) field.fail(fmt::format("{} is too small; the least is {}", value, least));
  if (value > most) field.fail(fmt::format("{} is too large; the most is {}", value, most));
}

}  // namespace

Field::Field(Value* value, const Field& parent, std::string key)
    : value_(value),
      parent_(parent.value_),
      key_(std::move(key)),
      dotted_key_(parent.dotted_key_.empty() ? key_ : parent.dotted_key_ + "." + key_) {}

Value& Field::value() const {
  if (!present()) fail("this key is required");
  return *value_;
}

Value& Field::map() const {
  if (value().kind() == Value::Kind::null) value_->assign(Value::map());
  if (!is_map()) fail(fmt::format("expected keys and values, found {}", describe(*value_)));
  return *value_;
}

Field Field::operator[](std::string_view key) const {
  return {map().find(key), *this, std::string(key)};
}

Field Field::or_else(Value fallback) const {
  Field filled = *this;
  if (!present()) filled.value_ = parent_->find(key_);
  if (!filled.present()) {
    filled.value_ = &parent_->set(key_, std::move(fallback)).locate(parent_->location());
  }
  return filled;
}

void Field::allow_keys(std::span<const std::string_view> keys) const {
  for (const Value& entry : map().children()) {
    if (std::ranges::find(keys, entry.key()) == keys.end()) {
      throw UnknownKey(fmt::format("{}: {}", (*this)[entry.key()].where(),
                                   unknown_name("key", entry.key(), as_strings(keys))));
    }
  }
}

std::vector<Field> Field::items() const {
  if (!value().is_list()) fail(fmt::format("expected a list, found {}", describe(*value_)));
  std::vector<Field> fields;
  for (Value& item : value_->children()) {
    fields.push_back({&item, *this, std::to_string(fields.size())});
  }
  return fields;
}

std::vector<Field> Field::one_or_more() const {
  return is_list() ? items() : std::vector{*this};
}

std::vector<Field> Field::entries() const {
  std::vector<Field> fields;
  for (Value& entry : map().children()) fields.push_back({&entry, *this, entry.key()});
  return fields;
}

std::string Field::text() const {
  if (!value().is_scalar()) fail(fmt::format("expected one value, found {}", describe(*value_)));
  return value_->text();
}

bool Field::boolean() const {
  const std::string word = lowercase(text());
  const bool yes = word == "true" || word == "yes" || word == "on";
  if (!yes && word != "false" && word != "no" && word != "off") {
    fail(fmt::format("expected true or false, found '{}'", text()));
  }
  value_->assign(yes);
  return yes;
}

int Field::integer(int least, int most) const {
  return static_cast<int>(long_integer(least, most));
}

std::int64_t Field::long_integer(std::int64_t least, std::int64_t most) const {
  const auto number = to_integer(text());
  if (!number) fail(fmt::format("expected a whole number, found '{}'", text()));
  check_range(*this, *number, least, most);
  value_->assign(*number);
  return *number;
}

double Field::number(double least, double most) const {
  const auto number = to_number(text());
  if (!number) fail(fmt::format("expected a number, found '{}'", text()));
  check_range(*this, *number, least, most);
  value_->assign(*number);
  return *number;
}

std::string Field::path() const {
  namespace fs = std::filesystem;
  if (text().empty()) fail("expected a path, found nothing");
  const auto& source = value_->location().source;
  const fs::path folder = source ? source->folder : "";
  const fs::path absolute = fs::absolute(folder / text());
  FileListener::tell(FileUse::named, absolute.string());
  std::error_code unreadable;  // then whoever opens the file says why
  const fs::path tidy = fs::weakly_canonical(absolute, unreadable);
  value_->assign((unreadable ? absolute : tidy).string());
  return value_->text();
}

std::vector<int> Field::indices(int count) const {
  std::vector<std::string> parts;
  for (const Field& part : one_or_more()) parts.push_back(part.text());
  try {
    return parse_index_list(join(parts, ","), count);
  } catch (const InputError& error) {
    fail(error.what());
  }
}

std::size_t Field::one_of(std::span<const std::string_view> names) const {
  const auto found = std::ranges::find(names, text());
  if (found == names.end()) fail(unknown_name("value", text(), as_strings(names)));
  return found - names.begin();
}

std::string Field::where() const {
  const std::string place = (present() ? value_ : parent_)->location().describe();
  return dotted_key_.empty() ? place : fmt::format("{}: {}", place, dotted_key_);
}

void Field::fail(std::string_view why) const {
  throw InputError(fmt::format("{}: {}", where(), why));
}

void check_format_version(const Field& document) {
  const Field version = document["version"].or_else(1);
  if (version.integer(1) != 1) {
    version.fail(fmt::format("format version {} needs a newer Weft; this one reads version 1",
                             version.text()));
  }
}

}  // namespace weft::inline core
