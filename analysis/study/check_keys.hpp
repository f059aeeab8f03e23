#pragma once

#include <cstddef>
#include <span>

#include "analysis/study/study.hpp"

namespace weft::analysis {

/// Throws InputError for a key that is unknown in every case that has it. (A key that only some
/// values of another rule out, as a torus rules out a fat tree's keys, makes those cases invalid.)
/// It reads as few scenarios as it can, and none with the keys of a case in `known_good`.
void check_keys(const Study& study, std::span<const std::size_t> known_good);

}  // namespace weft::analysis
