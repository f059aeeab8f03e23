#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "core/timeline/timeline.hpp"

// The parts that open_timeline puts together.

namespace weft::inline core {

std::unique_ptr<Timeline> open_chrome_json(const std::string& path);
std::unique_ptr<Timeline> open_perfetto(const std::string& path);

/// Passes on to `output` the part of a trace that falls in `window`.
std::unique_ptr<Timeline> clip_timeline(std::unique_ptr<Timeline> output, TimeWindow window);

/// Viewers count in nanoseconds. Writers round instants and never durations, so slices that touch
/// still touch and none comes to overlap.
constexpr std::int64_t trace_nanoseconds(Time at) {
  return (at.picoseconds() / 500 + 1) / 2;
}

}  // namespace weft::inline core
