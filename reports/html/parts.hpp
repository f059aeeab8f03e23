#pragma once

#include <string>
#include <vector>

#include "reports/data.hpp"
#include "reports/html/bars.hpp"
#include "workload/program/program.hpp"

namespace weft::reports::html {

/// "tensor-parallel communication".
std::string part_phrase(workload::Part part);
/// "pipeline bubble", "tp".
std::string part_label(workload::Part part);
/// A part has the same colour on every page.
std::string part_colour(workload::Part part);
std::vector<workload::Part> all_parts();

/// The parts of a result's `breakdown_s`.
std::vector<Segment> breakdown_segments(Data result);

}  // namespace weft::reports::html
