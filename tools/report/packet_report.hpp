#pragma once

#include <string>

#include "backends/result.hpp"
#include "workload/scenario.hpp"

namespace weft {

/// Empty unless the run was of packets.
std::string describe_packets(const Scenario& scenario, const Result& result);
Value packet_fields(const PacketResult& packets);

}  // namespace weft
