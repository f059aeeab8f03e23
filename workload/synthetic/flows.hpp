#pragma once

#include <span>
#include <string>

#include "core/output_file.hpp"
#include "core/units.hpp"

namespace weft::workload {

/// Writes the rows of the flow table at `input_path` as CSV, in order, with a `finish_s` column
/// that is exact to the picosecond. `finish` is indexed by op::Flow::id. The caller commits `out`.
void write_flow_times(const std::string& input_path, std::span<const Time> finish, OutputFile& out);

}  // namespace weft::workload
