#pragma once

#include <string>

#include "core/value.hpp"

namespace weft::analysis {

/// A study's document (summary.hpp) with one row a case. It holds nothing that depends on where or
/// when the cases ran.
std::string results_csv(const Value& document);

}  // namespace weft::analysis
