#pragma once

#include <memory>
#include <vector>

#include "backends/network/network.hpp"

namespace weft::backends {

struct PacketSpec;

/// Sends what crosses the network as packets, and shares NVLink as the flow network does. The
/// traffic must have been built with a PacketPlanner, and the parts must include a PacketMeter.
std::unique_ptr<Network> make_packet_network(const NetworkParts& parts);

/// Throws RunError if a network that has come to rest holds packets that wait for each other.
void check_for_deadlock(const Network& network, const topology::Fabric& fabric,
                        const PacketSpec& spec);

}  // namespace weft::backends
