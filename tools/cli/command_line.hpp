#pragma once

#include <string>
#include <vector>

#include "tools/cli/console.hpp"

namespace weft::tools {

/// Runs `weft` with these arguments, reports any error, and returns the exit status. `program` is a
/// path to `weft`, for a study to start. Without it cases run in threads, and there is no Slurm.
int run_command_line(std::vector<std::string> words, Console& console,
                     const std::string& program = "");

}  // namespace weft::tools
