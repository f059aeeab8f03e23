#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

namespace weft::inline core {

/// Mixes numbers into 64 well-spread bits. Unlike std::hash it is the same on every platform, so
/// hashed routes and seeded choices are too.
template <class... Numbers>
constexpr std::uint64_t hash_of(Numbers... numbers) {
  std::uint64_t state = 0;
  const auto absorb = [&state]<class Number>(Number number) {
    if constexpr (std::floating_point<Number>) {
      state ^= std::bit_cast<std::uint64_t>(static_cast<double>(number));
    } else {
      state ^= static_cast<std::uint64_t>(number);
    }
    // SplitMix64's constants (Steele, Lea and Flood, 2014; Vigna).
    state += 0x9e3779b97f4a7c15;
    state = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9;
    state = (state ^ (state >> 27)) * 0x94d049bb133111eb;
    state ^= state >> 31;
  };
  (absorb(numbers), ...);
  return state;
}

}  // namespace weft::inline core
