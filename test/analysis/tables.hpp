#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "core/text.hpp"
#include "test/support/command_line.hpp"

namespace weft::test {

inline double number(const Value& map, std::string_view key) {
  const Value* entry = map.find(key);
  if (entry == nullptr) FAIL("there is no " << key);
  return to_number(entry->text()).value_or(std::nan(""));
}

/// Runs a command that must succeed, with --json.
inline Value weft_json(std::vector<std::string> words) {
  words.emplace_back("--json");
  const Outcome outcome = weft(std::move(words));
  if (outcome.status != 0) FAIL(outcome.err);
  return outcome.json();
}

/// The entries of a list in a document.
inline std::vector<Value> list(const Value& document, std::string_view key = "rows") {
  const auto& children = document.find(key)->children();
  return {children.begin(), children.end()};
}

/// Of a table's rows, by `weft score`.
inline double mean_error(const std::string& table, const std::string& cluster = "") {
  std::vector<std::string> words{"score", table};
  if (!cluster.empty()) words.insert(words.end(), {"--cluster", cluster});
  double sum = 0;
  const std::vector<Value> rows = list(weft_json(words));
  for (const Value& row : rows) {
    sum += std::abs(number(row, "predicted_s") / number(row, "measured_s") - 1);
  }
  return sum / static_cast<double>(rows.size());
}

}  // namespace weft::test
