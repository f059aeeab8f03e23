#include "reports/data.hpp"

#include "core/text.hpp"

namespace weft::reports {

Data Data::operator[](std::string_view key) const {
  const Value* entry = present() && value_->is_map() ? value_->find(key) : nullptr;
  return entry != nullptr ? Data(*entry) : Data();
}

std::vector<Data> Data::items() const {
  std::vector<Data> items;
  if (!present()) return items;
  for (const Value& child : value_->children()) items.emplace_back(child);
  return items;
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

}  // namespace weft::reports
