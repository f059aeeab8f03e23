#pragma once

#include <cstdint>

#include "core/timeline/timeline.hpp"
#include "topology/fault_times.hpp"

namespace weft::backends {

/// Gives each part whose speed changes before `end` a track, with a slice for each stretch that a
/// fault slows it. Returns the number of slices.
std::int64_t write_fault_tracks(topology::Faults faults, Time end, Timeline& timeline);

}  // namespace weft::backends
