#pragma once

// What holds a result back, for the tables that show many.

#include <optional>
#include <span>
#include <string>

#include "reports/data.hpp"

namespace weft::reports {

/// The time that a result loses because transfers share links.
struct Contention {
  double seconds = 0;
  /// Of the step, or of the time that a service ran.
  double share = 0;

  /// Less would show as 0.0%.
  [[nodiscard]] bool is_notable() const { return share >= 0.0005; }
};
/// Nothing if it was not measured. A service's is that of a replica in its worst pool.
std::optional<Contention> contention_of(Data result);

/// Of the `result`s of these entries, where they have one. Those of release 1.0.0 have none.
bool all_have_critical_paths(std::span<const Data> entries);

/// "dp: leaf6 -> spine11", for a table. Empty if the result names no bottleneck.
std::string brief_bottleneck(Data result);

}  // namespace weft::reports
