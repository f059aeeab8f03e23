#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "collectives/bounds/cut.hpp"
#include "collectives/plan/load.hpp"

namespace weft::collectives {

/// A transfer is far above its bound if it takes so many times as long.
inline constexpr double far_above = 2;

/// Why a transfer takes much longer than its links allow.
struct Shortfall {
  Time bound;
  /// "takes 42 ms, 6.0 times the 7 ms that its links allow: ...".
  std::string text;
  /// Its algorithm suits the fabric badly, or its buffers are too small. Otherwise the cause is
  /// an everyday one, such as a small message's latency.
  bool deserves_warning = false;
};

/// What a transfer took, and what may have made that more than its time alone.
struct Taken {
  Time time;
  std::string_view slowed_by = "contention";
};

/// Nothing unless it is far above its bound, or a buffer holds it back.
std::optional<Shortfall> explain_shortfall(const Team& team, const Load& load, const Cut& cut,
                                           const Taken& taken);

}  // namespace weft::collectives
