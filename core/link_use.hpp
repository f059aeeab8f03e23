#pragma once

#include <cstdint>

namespace weft::inline core {

using LinkId = std::int32_t;
inline constexpr LinkId no_link = -1;

/// A flow of rate r takes weight x r of this link's capacity.
struct LinkUse {
  LinkId link = no_link;
  double weight = 1;
};

}  // namespace weft::inline core
