#include "analysis/study/progress.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/wall_time.hpp"

namespace weft::analysis {

std::string describe_progress(std::size_t done, std::size_t total,
                              std::chrono::duration<double> elapsed) {
  const std::string count = fmt::format("{} of {}", with_commas(static_cast<std::int64_t>(done)),
                                        counted(static_cast<std::int64_t>(total), "case"));
  if (done == 0) return fmt::format("{} after {}", count, roughly(elapsed.count()));
  const double each = elapsed.count() / static_cast<double>(done);
  return fmt::format("{}, about {} left", count, roughly(each * static_cast<double>(total - done)));
}

}  // namespace weft::analysis
