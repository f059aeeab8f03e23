#include "core/timeline/timeline.hpp"

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/timeline/writers.hpp"

namespace weft::inline core {
namespace {

std::unique_ptr<Timeline> open_writer(const std::string& path) {
  if (path.ends_with(".json") || path.ends_with(".json.gz")) return open_chrome_json(path);
  if (path.ends_with(".pftrace")) return open_perfetto(path);
  throw InputError(
      fmt::format("{}: the name of a trace must end in .pftrace, .json or .json.gz", path));
}

}  // namespace

std::unique_ptr<Timeline> open_timeline(const std::string& path, TimeWindow window) {
  if (window.to <= window.from) {
    throw InputError(fmt::format("the trace window must end after it starts, but is from {} to {}",
                                 to_string(window.from), to_string(window.to)));
  }
  const bool whole_run = window.from == Time() && window.to == Time::never();
  return whole_run ? open_writer(path) : clip_timeline(open_writer(path), window);
}

}  // namespace weft::inline core
