#pragma once

#include <string>

#include "backends/result.hpp"
#include "workload/scenario.hpp"

namespace weft {

// For people (run_text.cpp).

/// These two are one line, without its end.
std::string describe_cluster(const Cluster& cluster);
std::string describe_method(const Scenario& scenario, const Result& result);
/// "gemm 86%, attention 8%", without those that round to nothing.
std::string describe_shares(const std::vector<Share<Time>>& shares);
std::string describe_shares(const std::vector<Share<double>>& shares);
std::string describe_scenario(const Scenario& scenario);
std::string describe_result(const Scenario& scenario, const Result& result);

// For programs (run_json.cpp).

/// What is known before a run.
Value scenario_fields(const Scenario& scenario);
Value result_fields(const Scenario& scenario, const Result& result);

}  // namespace weft
