#pragma once

#include "reports/data.hpp"
#include "reports/html/page.hpp"

namespace weft::reports::html {

/// The section on what each resource would gain if it were doubled, if that was asked.
void add_what_if(Data result, Page& page);

}  // namespace weft::reports::html
