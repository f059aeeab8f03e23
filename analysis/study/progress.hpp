#pragma once

#include <chrono>
#include <cstddef>
#include <string>

namespace weft::analysis {

/// "12 of 40 cases, about 3 min left", from the pace so far.
std::string describe_progress(std::size_t done, std::size_t total,
                              std::chrono::duration<double> elapsed);

}  // namespace weft::analysis
