#pragma once

#include <string>
#include <vector>

#include "analysis/simai/estimate.hpp"
#include "core/value.hpp"
#include "simulation/scenario.hpp"

namespace weft::analysis::simai {

/// What is odd in a workload, and what SimAI's arithmetic leaves out of it.
std::vector<std::string> warnings_about(const workload::AicbFile& file,
                                        const models::Layout& layout);

/// The result of `weft simai`, whose table was written to `path`.
Value estimate_document(const workload::AicbFile& file, const models::Layout& layout,
                        const Estimate& step, const std::string& path,
                        const std::vector<std::string>& warnings);
/// Adds to its details the cluster on which the collectives were simulated.
void mention_cluster(const simulation::Scenario& setting, Value& document);

}  // namespace weft::analysis::simai
