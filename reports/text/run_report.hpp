#pragma once

#include <string>

#include "simulation/result_fields.hpp"
#include "simulation/scenario.hpp"

namespace weft::reports {

// For people (run_text.cpp).

/// These two are one line, without its end.
std::string describe_cluster(const topology::Cluster& cluster);
std::string describe_method(const simulation::Scenario& scenario, const simulation::Result& result);
/// "gemm 86%, attention 8%", without those that round to nothing.
std::string describe_shares(const std::vector<Share<Time>>& shares);
std::string describe_shares(const std::vector<Share<double>>& shares);
std::string describe_scenario(const simulation::Scenario& scenario);
std::string describe_result(const simulation::Scenario& scenario, const simulation::Result& result);

}  // namespace weft::reports
