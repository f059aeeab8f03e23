#pragma once

#include "core/value.hpp"

namespace weft::api {

/// Definitions for what the readers keep in tables: the names of presets and algorithms, and
/// fitted parameters. They have the form of those in schema/.
Value derived_definitions();

}  // namespace weft::api
