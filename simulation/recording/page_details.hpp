#pragma once

#include "simulation/recording/recording.hpp"
#include "simulation/result.hpp"
#include "simulation/scenario.hpp"

namespace weft::simulation {

/// What a run's page needs beyond its summary, to go under `details.page` of its document.
Value page_details(const Scenario& scenario, const Result& result, const RunRecording& recording);

}  // namespace weft::simulation
