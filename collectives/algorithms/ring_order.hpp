#pragma once

#include <vector>

#include "collectives/plan/team.hpp"

namespace weft::collectives::algorithms {

/// A channel enters each domain at its head, visits every GPU there, and leaves for the next.
/// To leave on the rail it came by, it goes back through the head's NIC (PXN). Where it leaves by
/// the last GPU's NIC instead, every second domain is walked backwards, so that each is entered on
/// the rail by which the last was left.
std::vector<Hop> ring_of(const Team& team, int channel, bool reversed = false);

}  // namespace weft::collectives::algorithms
