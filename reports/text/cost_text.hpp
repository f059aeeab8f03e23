#pragma once

#include <string>

#include "reports/data.hpp"

namespace weft::reports {

/// "31,200,000, of which the network is 5,600,000 (17.9%)", for a result that has a `cost`.
std::string describe_cost(Data result);

}  // namespace weft::reports
