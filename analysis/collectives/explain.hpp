#pragma once

#include <span>

#include "analysis/collectives/testbed.hpp"
#include "collectives/bounds/cut.hpp"
#include "core/value.hpp"

namespace weft::analysis {

/// An entry of `explanations`: the lower bound, and each way in which these algorithms can run the
/// collective, with what bounds it.
Value explain_collective(Testbed& testbed, const collectives::Collective& collective,
                         const collectives::Cut& cut,
                         std::span<const collectives::Algorithm* const> algorithms);

/// Names a cut, which must have links.
Value cut_fields(const topology::Fabric& fabric, const collectives::Cut& cut, Bytes size);

}  // namespace weft::analysis
