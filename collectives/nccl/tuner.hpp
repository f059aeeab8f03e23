#pragma once

#include <optional>

#include "collectives/plan/algorithm.hpp"

namespace weft::collectives {

/// The time that NCCL expects of an algorithm and protocol, or nothing if it would not consider
/// them. It picks the least. The estimate only selects: the true time comes from the plan, which
/// is why measured curves jump where the choice changes. On AMD's GPUs it is RCCL's.
std::optional<Time> nccl_estimate(const Team& team, const Collective& collective,
                                  const Algorithm& algorithm, Protocol protocol,
                                  const Profile& profile);

/// NCCL's choice of algorithm, among those that have `protocol` if that is given.
const Algorithm& nccl_algorithm(const Team& team, const Collective& collective,
                                std::optional<Protocol> protocol, const Profile& profile);

/// NCCL's choice of protocol. An algorithm that NCCL does not have gets the one a ring would.
Protocol nccl_protocol(const Team& team, const Collective& collective, const Algorithm& algorithm,
                       const Profile& profile);

/// An inference engine's own kernel for this call, or null if it leaves the call to NCCL.
const Algorithm* inference_algorithm(const Team& team, const Collective& collective,
                                     const InferenceCosts& costs);

}  // namespace weft::collectives
