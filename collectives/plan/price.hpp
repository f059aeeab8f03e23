#pragma once

#include <memory>

#include "collectives/plan/algorithm.hpp"

namespace weft::collectives {

/// Times a pattern that the algorithm laid out for this call, at the call's size.
Load price_pattern(std::shared_ptr<const Pattern> pattern, const Algorithm& algorithm,
                   const Pricing& pricing);

}  // namespace weft::collectives
