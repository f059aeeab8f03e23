#pragma once

#include <string>

#include "reports/data.hpp"

namespace weft::reports {

std::string describe_comparison(const Value& document);
/// A sentence, or nothing if every result differs from every other.
std::string describe_ties(Data comparison);

}  // namespace weft::reports
