#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/field.hpp"

namespace weft::analysis {

/// What one field of a result should be: within limits, or else equal to a word.
struct Expectation {
  std::string field;
  std::optional<double> min;
  std::optional<double> max;
  std::optional<std::string> equals;
  /// The file, line and key that ask for it.
  std::string where;

  /// Why a result misses it, if it does. A result that lacks the field misses it.
  [[nodiscard]] std::optional<std::string> miss(const Value& result) const;
};

/// Reads an `expect` section, which may be absent. Its entries replace those of `inherited`.
std::vector<Expectation> read_expectations(const Field& section,
                                           std::vector<Expectation> inherited = {});

/// The value at "breakdown_s.tp" or "jobs.0.slowdown", or null.
const Value* find_dotted(const Value& document, std::string_view key);

/// Whether the key leads to a value, or into an empty list or map.
bool may_come_to_hold(const Value& outline, std::string_view key);

/// Why find_dotted finds nothing: the part of the key that is unknown, and what would be valid.
std::string explain_absence(const Value& result, std::string_view key);

}  // namespace weft::analysis
