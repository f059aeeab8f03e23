#pragma once

// What a run can give to other programs.

#include <functional>
#include <string>
#include <vector>

#include "backends/observe/measures.hpp"
#include "core/output_file.hpp"
#include "simulation/result.hpp"
#include "simulation/scenario.hpp"

namespace weft::simulation {

// The first three need a scenario with one workload, not `jobs`.

/// The resolved scenario, with its workload written out as rank programs.
Value with_rank_programs(const Scenario& scenario);
/// Writes a trace for each rank. Returns warnings of what Chakra cannot express.
std::vector<std::string> export_chakra(const Scenario& scenario, const std::string& prefix);
/// Writes the rows of a workload of kind `flows`, with their finish times.
void export_flow_times(const Scenario& scenario, const Result& result, OutputFile& file);

/// Writes the heading, and returns a RunOptions::on_link that writes the rows.
std::function<void(const backends::LinkResult&)> start_links_csv(OutputFile& file);

}  // namespace weft::simulation
