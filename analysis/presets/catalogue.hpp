#pragma once

// The presets of every layer, as result documents.

#include <string>

#include "core/value.hpp"

namespace weft::analysis {

/// A list for each category of presets, with their names and summaries.
Value list_presets();
/// The list of one category, or one preset with its YAML. Throws InputError for any other name.
Value look_up_preset(const std::string& name);

}  // namespace weft::analysis
