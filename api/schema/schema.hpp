#pragma once

#include <string_view>

#include "core/value.hpp"

namespace weft::api {

/// The JSON Schema of a "scenario", "cluster" or "study" file, made from the key tables and
/// complete in itself. Throws InputError for any other kind.
Value file_schema(std::string_view kind);

}  // namespace weft::api
