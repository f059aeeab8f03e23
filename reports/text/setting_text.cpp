#include "reports/text/setting_text.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/text.hpp"

namespace weft::reports {

std::string short_key(const std::string& key, std::span<const std::string> all) {
  constexpr auto vague = std::to_array<std::string_view>(
      {"kind", "preset", "name", "file", "speed", "time", "count", "bandwidth", "latency"});
  std::vector<std::string_view> path = split(key, '.');
  std::ranges::reverse(path);
  std::string end;
  for (const std::string_view part : path) {
    end = end.empty() ? std::string(part) : fmt::format("{}.{}", part, end);
    const auto ends_so = [&end](const std::string& other) { return other.ends_with("." + end); };
    const bool clear = std::ranges::count(vague, end) == 0 && !to_integer(part);
    if (clear && std::ranges::count_if(all, ends_so) <= 1) break;
  }
  return end;
}

std::string name_settings(std::span<const std::string> keys, std::span<const std::string> all,
                          const char* last_joint) {
  std::string names;
  for (const std::string& key : keys) {
    if (!names.empty()) names += &key == &keys.back() ? last_joint : ", ";
    names += short_key(key, all);
  }
  return names;
}

std::vector<std::string> keys_within(Data settings) {
  std::vector<std::string> keys;
  for (const Data& entry : settings.items()) keys.push_back(entry.key());
  return keys;
}

std::string setting_text(Data value) {
  if (!value.present()) return "n/a";
  return value.text() == "[]" ? "none" : value.text();
}

std::string values_text(Data settings, std::span<const std::string> keys) {
  std::vector<std::string> values;
  for (const std::string& key : keys) values.push_back(setting_text(settings[key]));
  return join(values, " / ");
}

std::string describe_work(Data work) {
  const std::vector<std::string> keys = keys_within(work);
  std::vector<std::string> terms;
  for (const Data& term : work.items()) {
    const bool is_named = term.key() == "workload.kind" || term.key() == "workload.op";
    terms.push_back(is_named ? term.text() : short_key(term.key(), keys) + "=" + term.text());
  }
  return join(terms, " ");
}

}  // namespace weft::reports
