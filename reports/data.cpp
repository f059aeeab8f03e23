#include "reports/data.hpp"

#include <cmath>

#include "core/text.hpp"

namespace weft::reports {

Data Data::operator[](std::string_view key) const {
  const Value* entry = present() && value_->is_map() ? value_->find(key) : nullptr;
  return entry != nullptr ? Data(*entry) : Data();
}

Data Data::at(std::string_view dotted_key) const {
  Data place = *this;
  for (const std::string_view key : split(dotted_key, '.')) place = place[key];
  return place;
}

std::vector<Data> Data::items() const {
  std::vector<Data> items;
  if (!present()) return items;
  for (const Value& child : value_->children()) items.emplace_back(child);
  return items;
}

Data Data::first() const {
  return present() && !value_->children().empty() ? Data(value_->children().front()) : Data();
}

std::string Data::text() const {
  if (!present()) return "";
  if (value_->is_scalar()) return value_->text();
  std::vector<std::string> parts;
  for (const Data& item : items()) {
    parts.push_back(value_->is_map() ? item.key() + ": " + item.text() : item.text());
  }
  return value_->is_map() ? "{" + join(parts) + "}" : "[" + join(parts) + "]";
}

std::optional<double> Data::number() const {
  return present() && value_->is_scalar() ? to_number(value_->text()) : std::nullopt;
}

std::vector<std::string> Data::texts() const {
  std::vector<std::string> texts;
  for (const Data& item : items()) texts.push_back(item.text());
  return texts;
}

std::int64_t Data::integer() const {
  // A double would lose the last digits of a large count.
  const std::optional<std::int64_t> exact = to_integer(text());
  return exact ? *exact : std::llround(number_or_zero());
}

}  // namespace weft::reports
