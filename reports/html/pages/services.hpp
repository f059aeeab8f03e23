#pragma once

// What the pages that show services have in common.

#include <span>
#include <string>
#include <vector>

#include "reports/data.hpp"
#include "reports/html/bars.hpp"
#include "reports/html/page.hpp"
#include "reports/html/table.hpp"

namespace weft::reports::html {

/// The parts of a result's `request_breakdown_s`, in the order of request_legs.
std::vector<Segment> request_segments(Data result);

/// A service's mean request, in its parts.
Bar request_bar(const std::string& label, Data result);

/// Where most of a request's time goes, as a sentence.
Html longest_leg(Data result);

/// Whether it meets its limits. Empty for a step, and for a sound service that has none.
Cell verdict_cell(Data result);

/// The answer, figures and charts for the `results` of a comparison of services.
void add_compared_services(std::span<const Data> results, Page& page);

/// The `summary` of a score or a calibration of serving runs.
void add_serving_errors(Data summary, Page& page);

/// The charts and the table for the `rows` of a score of serving runs.
void add_serving_rows(Data rows, Page& page);

}  // namespace weft::reports::html
