#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "analysis/study/outcome.hpp"
#include "analysis/study/study.hpp"

namespace weft::analysis {

using CaseReader = std::function<CaseOutcome(const Case&)>;

/// Throws InputError for a key that is unknown in every case that has it. (A key that only some
/// values of another rule out, as a torus rules out a fat tree's keys, makes those cases invalid.)
/// It reads as few scenarios as it can, and none with the keys of a case in `known_good`.
void check_keys(const Study& study, std::span<const std::size_t> known_good,
                const CaseReader& read);

}  // namespace weft::analysis
