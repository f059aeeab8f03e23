#pragma once

#include <concepts>

namespace weft::inline core {

/// The quotient, rounded up. `whole` is not negative, and `parts` is positive.
template <std::integral Integer>
constexpr Integer divide_up(Integer whole, Integer parts) {
  return (whole + parts - 1) / parts;
}

}  // namespace weft::inline core
