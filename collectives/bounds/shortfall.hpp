#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "collectives/bounds/cut.hpp"
#include "collectives/plan/load.hpp"

namespace weft::collectives {

/// A transfer is far above its bound if it takes so many times as long.
inline constexpr double far_above = 2;

enum class Concern : std::uint8_t {
  everyday,  ///< Any fabric has its cause, such as a small message's latency.
  remark,    ///< Long wires take most of its time, which no setting would change.
  warning,   ///< Its algorithm suits the fabric badly, or its buffers are too small.
};

/// Why a transfer takes much longer than its links allow.
struct Shortfall {
  Time bound;
  /// "takes 42 ms, 6.0 times the 7 ms that its links allow. The rest is 35 ms on ...".
  std::string text;
  Concern concern = Concern::everyday;
};

/// What a transfer took, and what may have made that more than its time alone.
struct Taken {
  Time time;
  std::string_view slowed_by = "contention";
  /// Of that time: what it waited for earlier transfers to leave its connections' buffers.
  Time queued;
};

/// Nothing unless it is far above its bound, or a buffer holds it back.
std::optional<Shortfall> explain_shortfall(const Team& team, const Load& load, const Cut& cut,
                                           const Taken& taken);

}  // namespace weft::collectives
