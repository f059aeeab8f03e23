#pragma once

#include "models/steps/steps.hpp"

namespace weft::workload {

/// Merges one micro-batch's forward steps with another's backward steps. Whenever one would wait
/// for its experts' all-to-all, the other computes.
models::Steps pair_steps(const models::Steps& forward, models::Steps backward);

}  // namespace weft::workload
