#pragma once

#include <string>

#include "reports/data.hpp"

namespace weft::reports {

std::string describe_search(const Value& document);
/// A sentence, or nothing if the best stands alone.
std::string describe_ties_with_best(Data search);

}  // namespace weft::reports
