#pragma once

// A study's document (summary.hpp) as tables.

#include <string>

#include "core/value.hpp"

namespace weft::analysis {

/// The table of case, status and reason that ends a study.
std::string describe_cases(const Value& document);

/// One row a case. It holds nothing that depends on where or when the cases ran.
std::string results_csv(const Value& document);

/// One line that a terminal shows as it is.
std::string printable(std::string text);

}  // namespace weft::analysis
