#include "analysis/study/case_name.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/hash.hpp"

namespace weft::analysis {
namespace {

void add_to_name(std::string_view key, const Value& value, NameHash& hash) {
  hash.add(key).add(value.text());
  hash.add(value.is_scalar() ? 1 : static_cast<int>(value.kind())).add(value.children().size());
  for (const Value& child : value.children()) add_to_name(child.key(), child, hash);
}

std::string as_file_name(std::string text) {
  const auto unsafe = [](char c) {
    return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '_';
  };
  std::ranges::replace_if(text, unsafe, '-');
  text.erase(0, text.find_first_not_of('-'));
  return text.substr(0, 48);
}

}  // namespace

std::string case_folder(const Case& chosen) {
  std::vector<Setting> settings = chosen.settings;
  std::ranges::sort(settings, {}, &Setting::key);
  NameHash hash;
  std::string values;
  for (const Setting& setting : settings) {
    add_to_name("", *setting.value, hash.add(setting.key));
    values += (values.empty() ? "" : "_") + one_line(*setting.value);
  }
  values = as_file_name(values);
  return fmt::format("cases/{}-{}", values.empty() ? "base" : values, hash.hex());
}

NameHash& NameHash::add(std::uint64_t number) {
  state_ = hash_of(state_ ^ number);
  return *this;
}

NameHash& NameHash::add(std::string_view bytes) {
  add(bytes.size());
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
    std::uint64_t word = 0;
    bytes.copy(reinterpret_cast<char*>(&word), sizeof word, at);
    add(word);
  }
  return *this;
}

std::string NameHash::hex() const {
  return fmt::format("{:016x}", state_);
}

}  // namespace weft::analysis
