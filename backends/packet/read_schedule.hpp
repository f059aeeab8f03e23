#pragma once

#include <vector>

#include "backends/packet/message_graph.hpp"
#include "collectives/algorithm.hpp"
#include "topology/packets/packet_spec.hpp"

namespace weft {

/// Turns a plan's message form into a graph for each phase of its load form. Their dependents are
/// not indexed yet.
std::vector<MessageGraph> read_schedule(const Pricing& pricing, const Load& load,
                                        const PacketSpec& spec, Forwarding& forwarding);

}  // namespace weft
