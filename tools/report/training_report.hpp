#pragma once

#include <span>
#include <string>

#include "core/value.hpp"
#include "tools/training/score.hpp"

namespace weft {

/// The fields of `weft score --json` for training runs.
Value training_score_fields(std::span<const ScoredRun> scores);
std::string describe_training_scores(std::span<const ScoredRun> scores);

/// "2.1% mean, 6.3% worst, bias -0.4% over 43 rows".
std::string describe_errors(const ErrorStatistics& errors);
Value error_fields(const ErrorStatistics& errors);

}  // namespace weft
