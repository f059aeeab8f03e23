#pragma once

#include <string>

#include "reports/data.hpp"

namespace weft::reports {

/// Of a run, or of a dry run.
std::string describe_run(const Value& document);

// A run's page says these too.

/// One sentence on what was replayed.
std::string describe_method(Data run);
/// "dp 86%, tp 14%" for a map of amounts, without those that round to nothing.
std::string describe_shares(Data amounts);
/// The same for the kinds of kernel. Empty unless there are several.
std::string describe_kernels(Data run);

/// The run must have `library_best`.
std::string describe_saving(Data run);
/// "16.5 s to 19.8 s", and what widens that.
std::string describe_range(Data run);

}  // namespace weft::reports
