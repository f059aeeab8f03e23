#pragma once

#include "core/presets.hpp"

namespace weft::models {

PresetShelf model_presets();
/// Named as the cluster presets are.
PresetShelf gpu_presets();
PresetShelf stack_presets();

/// A GPU or stack preset, with what it leaves out taken from the preset that its `like` names.
Value parse_with_ancestors(const PresetShelf& shelf, const Preset& preset);

}  // namespace weft::models
