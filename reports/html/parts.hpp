#pragma once

#include <string_view>
#include <vector>

#include "reports/data.hpp"
#include "reports/html/bars.hpp"
#include "reports/parts.hpp"

namespace weft::reports::html {

/// The parts of a result's `breakdown_s` or `critical_path_s`, in the order of all_parts.
std::vector<Segment> breakdown_segments(Data result, std::string_view field = "breakdown_s");
/// Those of its campaign that take any time.
std::vector<Segment> campaign_segments(Data result);

}  // namespace weft::reports::html
