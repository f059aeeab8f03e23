#pragma once

#include <span>

#include "tools/calibration/score.hpp"
#include "tools/report/html/markup.hpp"

namespace weft::html {

// Each is empty if no row has what it draws.

Html time_scatter(std::span<const PredictedRow> rows);
Html error_scatter(std::span<const PredictedRow> rows);
Html memory_scatter(std::span<const PredictedRow> rows);
/// One panel for each curve of collectives.
Html bandwidth_curves(std::span<const PredictedRow> rows);

}  // namespace weft::html
