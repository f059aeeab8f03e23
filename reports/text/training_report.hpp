#pragma once

#include <span>
#include <string>

#include "analysis/calibration/training/score.hpp"
#include "core/value.hpp"

namespace weft::reports {

/// The fields of `weft score --json` for training runs.
Value training_score_fields(std::span<const analysis::ScoredRun> scores);
std::string describe_training_scores(std::span<const analysis::ScoredRun> scores);

/// "2.1% mean, 6.3% worst, bias -0.4% over 43 rows".
std::string describe_errors(const analysis::ErrorStatistics& errors);
Value error_fields(const analysis::ErrorStatistics& errors);

}  // namespace weft::reports
