#pragma once

#include "collectives/plan/algorithm.hpp"

// Broadcast and reduce, which pass chunks along a ring that is cut open at the root.

namespace weft::collectives::algorithms {

/// How many of `most` channels get any data, once it is dealt out in NCCL's whole cells.
int rooted_channels(Bytes size, Protocol protocol, int most);

/// Of one call, until the last rank of the chain has everything.
Pace rooted_pace(const PhasePattern& phase, const Pricing& pricing);

/// How much less than one call alone each takes in a benchmark, which runs them back to back. A
/// rank that has passed on its last chunk begins the next call, so the chain fills only once.
/// Zero for other plans, in which every rank waits for every other.
Time overlap_between_calls(const Team& team, const Load& load, const Profile& profile);

}  // namespace weft::collectives::algorithms
