#pragma once

#include "core/field.hpp"
#include "topology/cluster.hpp"

namespace weft::collectives {

/// Turns the keys of Weft 1.0.0 in a section `collectives.profile` into today's. Throws InputError.
void migrate_profile(const Field& section, const topology::Cluster& cluster);

}  // namespace weft::collectives
