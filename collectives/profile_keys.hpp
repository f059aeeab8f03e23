#pragma once

#include "collectives/settings.hpp"
#include "core/keys.hpp"

namespace weft::collectives {

/// Of the section `collectives.profile`.
Form profile_form();

/// Stores what is given in the parameter's place. Throws InputError.
void read_parameter(const Field& given, const Parameter& parameter);

/// Completes that section from the cluster's preset, and reads it.
Profile read_profile(const Field& section, const topology::Cluster& cluster, Library library);

}  // namespace weft::collectives
