#pragma once

#include <string_view>

#include "core/presets.hpp"
#include "core/value.hpp"

namespace weft::api {

/// The files in schema/.
PresetShelf schema_sources();

/// The JSON Schema of a "scenario", "cluster" or "study" file, complete in itself. Throws
/// InputError for any other kind.
Value file_schema(std::string_view kind);

}  // namespace weft::api
