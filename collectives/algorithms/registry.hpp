#pragma once

#include "collectives/plan/algorithm.hpp"

namespace weft::collectives::algorithms {

const Algorithm& ring();
const Algorithm& tree();
const Algorithm& nvls();
const Algorithm& nvls_tree();
const Algorithm& collnet();
const Algorithm& pat();
const Algorithm& one_shot();
const Algorithm& two_shot();
const Algorithm& all_pairs();
const Algorithm& direct();
const Algorithm& halving_doubling();
const Algorithm& hierarchical();
const Algorithm& bidirectional_ring();
const Algorithm& bucket();
const Algorithm& swing();
/// No library offers it, so it is not among all_algorithms().
const Algorithm& low_latency();
/// In collectives/synthesis.
const Algorithm& synthesized();

}  // namespace weft::collectives::algorithms
