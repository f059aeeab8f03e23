#pragma once

#include <string>

#include "core/value.hpp"

namespace weft::reports {

/// The results of `weft score` and `weft calibrate`, for people.
std::string describe_score(const Value& document);
std::string describe_calibration(const Value& document);

}  // namespace weft::reports
