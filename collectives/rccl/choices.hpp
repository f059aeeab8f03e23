#pragma once

// What RCCL, AMD's port of NCCL, runs. The profile's generation is one of AMD's.

#include <optional>

#include "collectives/plan/algorithm.hpp"

namespace weft::collectives {

/// Among those that have `protocol`, if that is given.
const Algorithm& rccl_algorithm(const Team& team, const Collective& collective,
                                std::optional<Protocol> protocol, const Profile& profile);

/// An algorithm that RCCL does not have gets the one a ring would.
Protocol rccl_protocol(const Team& team, const Collective& collective, const Algorithm& algorithm,
                       const Profile& profile);

}  // namespace weft::collectives
