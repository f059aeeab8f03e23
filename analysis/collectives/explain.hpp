#pragma once

#include <span>

#include "analysis/collectives/testbed.hpp"
#include "core/value.hpp"

namespace weft::analysis {

/// An entry of `explanations`: the lower bound, and each way in which these algorithms can run the
/// collective, with what bounds it.
Value explain_collective(Testbed& testbed, const collectives::Collective& collective,
                         std::span<const collectives::Algorithm* const> algorithms);

}  // namespace weft::analysis
