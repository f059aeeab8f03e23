#pragma once

#include <string>
#include <vector>

#include "tools/simai/estimate.hpp"
#include "workload/scenario.hpp"

namespace weft::simai {

/// From SimAI's `busbw.yaml`. Throws InputError if it lacks a bandwidth that the workload needs.
Prices price_by_bus_bandwidth(const std::string& path, const AicbFile& file, const Layout& layout,
                              std::vector<std::string>& warnings);

/// By running each collective on the scenario's cluster, in all its groups at once.
Prices price_by_simulation(Scenario scenario, const AicbFile& file, const Layout& layout,
                           std::vector<std::string>& warnings);

}  // namespace weft::simai
