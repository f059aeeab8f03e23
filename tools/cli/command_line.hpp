#pragma once

#include <string>
#include <vector>

#include "tools/cli/console.hpp"

namespace weft::tools {

/// Runs `weft` with these arguments, reports any error, and returns the exit status.
int run_command_line(std::vector<std::string> words, Console& console);

}  // namespace weft::tools
