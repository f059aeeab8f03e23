#pragma once

#include "collectives/plan/algorithm.hpp"

// The equations that several algorithms share. docs/collectives.md explains them.

namespace weft::collectives::algorithms {

/// The least that a phase takes under LL across nodes, and otherwise zero. LL's lines pass through
/// host memory, where the CPU checks the flag of each before a NIC may send it.
Time through_host(const PhasePattern& phase, const Pricing& pricing);
/// The same for what one rank sends over the network, on all its channels.
Time through_host(double bytes, const Pricing& pricing);

/// Every rank sends at once, and each step passes on what the step before brought. The phase's
/// chain has one hop for each step.
Pace ring_pace(const PhasePattern& phase, const Pricing& pricing);

struct Pipeline {
  Efficiency efficiency;
  /// What one channel can forward.
  Rate channel_rate;
  Bytes chunk;
};

/// Chunks follow each other along the phase's chain, as in a tree or a broadcast.
Pace pipeline_pace(const PhasePattern& phase, const Pricing& pricing, const Pipeline& pipeline);

}  // namespace weft::collectives::algorithms
