#pragma once

#include "core/presets.hpp"

namespace weft::models {

PresetShelf model_presets();
/// Named as the cluster presets are.
PresetShelf gpu_presets();
PresetShelf stack_presets();
/// Named as their collective libraries are.
PresetShelf engine_presets();

}  // namespace weft::models
