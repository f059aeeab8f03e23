#pragma once

#include <cstddef>
#include <functional>

namespace weft::analysis {

/// Calls `task` for each index below `count`, on up to `threads` threads numbered from 0, which is
/// the caller's. If tasks throw, it rethrows for the lowest index.
void run_in_parallel(std::size_t count, int threads,
                     const std::function<void(std::size_t index, int thread)>& task);

}  // namespace weft::analysis
