#pragma once

#include <string>

#include "simulation/result.hpp"
#include "simulation/scenario.hpp"

namespace weft::reports {

/// Empty unless the run was of packets.
std::string describe_packets(const simulation::Scenario& scenario,
                             const simulation::Result& result);

}  // namespace weft::reports
