#pragma once

#include <span>

#include "reports/html/markup.hpp"
#include "reports/html/pages/accuracy_row.hpp"

namespace weft::reports::html {

// Each is empty if no row has what it draws.

Html time_scatter(std::span<const AccuracyRow> rows);
Html error_scatter(std::span<const AccuracyRow> rows);
Html memory_scatter(std::span<const AccuracyRow> rows);
/// One panel for each curve of collectives.
Html bandwidth_curves(std::span<const AccuracyRow> rows);

}  // namespace weft::reports::html
