#pragma once

#include <span>

#include "analysis/calibration/score.hpp"
#include "reports/html/markup.hpp"

namespace weft::reports::html {

// Each is empty if no row has what it draws.

Html time_scatter(std::span<const analysis::PredictedRow> rows);
Html error_scatter(std::span<const analysis::PredictedRow> rows);
Html memory_scatter(std::span<const analysis::PredictedRow> rows);
/// One panel for each curve of collectives.
Html bandwidth_curves(std::span<const analysis::PredictedRow> rows);

}  // namespace weft::reports::html
