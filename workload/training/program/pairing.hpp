#pragma once

#include "workload/training/layers/steps.hpp"

namespace weft {

/// Merges one micro-batch's forward steps with another's backward steps. Whenever one would wait
/// for its experts' all-to-all, the other computes.
Steps pair_steps(const Steps& forward, Steps backward);

}  // namespace weft
