#pragma once

#include "backends/observe/measures.hpp"
#include "backends/replay/wiring.hpp"

namespace weft::backends {

/// Says why, for each of a result's main transfers that is far above its bound. `wiring` is the
/// whole one, and `slowed_by` names what may have made them slower than they are alone.
void explain_shortfalls(const Step& step, collectives::Planner& planner, const Wiring& wiring,
                        std::string_view slowed_by, Measures& result);

}  // namespace weft::backends
