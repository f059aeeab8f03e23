#pragma once

#include <optional>

#include "simulation/result.hpp"
#include "simulation/session.hpp"

namespace weft::simulation {

/// What `library: best` would take off a step that the session ran under NCCL; nothing unless that
/// is over 5% of it.
std::optional<Saving> find_saving_of_best(const Scenario& scenario, Session& session,
                                          const Result& result, const RunOptions& options);

}  // namespace weft::simulation
