#pragma once

#include <span>

#include "collectives/settings.hpp"

namespace weft {

/// Algorithms that rules may name besides the built-in ones. They must outlive the settings.
using AddedAlgorithms = std::span<const Algorithm* const>;

CollectiveSettings read_collective_settings(const Field& section, const Cluster& cluster,
                                            AddedAlgorithms added);

}  // namespace weft
