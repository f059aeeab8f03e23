#pragma once

#include <span>

#include "workload/program/program.hpp"
#include "workload/traces/recorded/recording.hpp"

namespace weft::workload::recorded {

/// Writes a trace's tasks in `order`, which puts each after those that it depends on. Dependencies
/// between streams become events, as few as are live at once.
Program to_program(RankTrace trace, std::span<const int> order);

}  // namespace weft::workload::recorded
