#pragma once

#include <optional>
#include <string>

#include "collectives/plan/schedule.hpp"

namespace weft::collectives {

/// Runs a schedule on symbols instead of data, to prove that every rank ends with what the
/// operation promises, each contribution counted once. Returns the first flaw, or nothing.
std::optional<std::string> find_flaw(const Call& call, const Schedule& schedule);
/// The same for a schedule that uses no switch, on any hardware.
std::optional<std::string> find_flaw(const Collective& collective, int ranks,
                                     const Schedule& schedule);

}  // namespace weft::collectives
