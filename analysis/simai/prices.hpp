#pragma once

#include <string>
#include <vector>

#include "analysis/simai/estimate.hpp"
#include "core/progress.hpp"
#include "simulation/scenario.hpp"

namespace weft::analysis::simai {

/// From SimAI's `busbw.yaml`. Throws InputError if it lacks a bandwidth that the workload needs.
Prices price_by_bus_bandwidth(const std::string& path, const workload::AicbFile& file,
                              const models::Layout& layout, std::vector<std::string>& warnings);

/// By running each collective on the scenario's cluster, in all its groups at once.
Prices price_by_simulation(simulation::Scenario scenario, const workload::AicbFile& file,
                           const models::Layout& layout, std::vector<std::string>& warnings,
                           const ProgressListener& on_progress);

}  // namespace weft::analysis::simai
