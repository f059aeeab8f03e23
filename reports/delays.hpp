#pragma once

// What holds a result back, for the tables that show many.

#include <optional>
#include <span>
#include <string_view>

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

inline constexpr std::string_view critical_path = "critical_path_s";

/// The field that divides the steps of these entries' `result`s: the critical path, unless one of
/// them was stored without it, as those of release 1.0.0 were.
std::string_view parts_field(std::span<const Data> entries);

}  // namespace weft::reports
