#pragma once

#include "reports/data.hpp"
#include "reports/html/page.hpp"

namespace weft::reports::html {

/// Puts a result's recorded trace on its page. Returns a row of controls, with `others` and then
/// the button that opens the trace in Perfetto.
Html perfetto_controls(Data result, const Html& others, Page& page);

/// Says so if the page holds only the beginning of the trace of a run of so many seconds.
Html trace_left_out(Data result, double seconds);

}  // namespace weft::reports::html
