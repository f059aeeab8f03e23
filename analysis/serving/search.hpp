#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/search/search.hpp"
#include "analysis/serving/layouts.hpp"

namespace weft::analysis {

/// A deployment that has been simulated.
struct DeploymentTrial {
  Deployment deployment;
  std::string layout;
  bool meets_limits = false;
  /// Its latencies, each over its limit, the greatest first.
  std::vector<double> strain;
  /// As `weft run --json` prints it. Null if the deployment is invalid.
  Value result;
  std::string error;
};

/// One deployment under a closed loop, in its steady state.
struct OperatingPoint {
  Deployment deployment;
  std::string layout;
  int concurrency = 1;
  // Output tokens a second.
  double per_gpu = 0;
  double per_user = 0;
  /// Whether no other has more of both.
  bool on_frontier = false;
};

struct ServingSearch {
  /// For each layout, the fewest replicas that meet the limits. The fewest GPUs come first.
  std::vector<DeploymentTrial> candidates;
  /// If there are none, the least strained.
  std::optional<DeploymentTrial> closest;
  /// The scenario as it was given.
  DeploymentTrial baseline;
  std::vector<OperatingPoint> points;
  int gpus = 0;
  int layouts = 0;
  int invalid_layouts = 0;
  int simulated = 0;
};

bool is_serving_scenario(const Value& scenario);

/// Of the settings it heeds `tp`, `pp`, `ep` and `keep`. Throws InputError.
ServingSearch search_deployments(const Value& scenario, const SearchSettings& settings,
                                 const SearchOptions& options);

/// A failed one if no deployment meets the limits.
Value serving_search_document(const ServingSearch& search);
/// The scenario with that deployment, as YAML whose relative paths lead from a file at `path`.
std::string deployment_file(const Value& scenario, const DeploymentTrial& trial,
                            const std::string& path);

}  // namespace weft::analysis
