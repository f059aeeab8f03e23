#pragma once

#include <optional>
#include <span>
#include <string>

#include "analysis/collectives/testbed.hpp"
#include "core/value.hpp"

namespace weft::analysis {

/// The same answer for programs and for people.
struct SweepReport {
  Value fields = Value::map();
  std::string text;
};

/// One row for each size, as nccl-tests prints them.
SweepReport sweep_collective(Testbed& testbed, collectives::Operation operation,
                             std::span<const Bytes> sizes);

/// Every algorithm that can run, side by side, and the sizes at which the fastest changes.
SweepReport compare_algorithms(Testbed& testbed, collectives::Operation operation,
                               std::span<const Bytes> sizes,
                               std::optional<collectives::Protocol> protocol);

/// Adds, for each size, every candidate with what bounds it.
void explain_sweep(Testbed& testbed, collectives::Operation operation, std::span<const Bytes> sizes,
                   SweepReport& report);

/// "12.34".
std::string microseconds(Time time);

}  // namespace weft::analysis
