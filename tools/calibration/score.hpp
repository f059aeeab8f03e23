#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/value.hpp"

namespace weft {

/// What `score` or `calibrate` has to say, for programs and for people.
struct TableReport {
  Value fields = Value::map();
  std::string text;
  std::vector<std::string> warnings;
  /// One for each row that could not be simulated.
  std::vector<std::string> errors;
};

/// Predicts each row of these tables or logs of collectives. `document` is as for Testbeds. Throws
/// InputError for a file that cannot be read, or whose units cannot be right.
TableReport score_collectives(std::span<const std::string> paths, const Value& document);

}  // namespace weft
