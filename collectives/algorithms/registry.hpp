#pragma once

#include "collectives/algorithm.hpp"

namespace weft::algorithms {

const Algorithm& ring();
const Algorithm& tree();
const Algorithm& nvls();
const Algorithm& direct();

}  // namespace weft::algorithms
