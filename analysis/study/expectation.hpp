#pragma once

#include <optional>
#include <string>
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

}  // namespace weft::analysis
