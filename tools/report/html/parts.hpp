#pragma once

#include <string>
#include <vector>

#include "tools/report/html/bars.hpp"
#include "tools/report/html/data.hpp"
#include "workload/program.hpp"

namespace weft::html {

/// "tensor-parallel communication".
std::string part_phrase(Part part);
/// "pipeline bubble", "tp".
std::string part_label(Part part);
/// A part has the same colour on every page.
std::string part_colour(Part part);
std::vector<Part> all_parts();

/// The parts of a result's `breakdown_s`.
std::vector<Segment> breakdown_segments(Data result);

}  // namespace weft::html
