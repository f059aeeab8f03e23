// The figures of GPUs, stacks and engines that a plan fits, and the presets that hold them.
#pragma once

#include "analysis/calibration/compute/settings.hpp"

namespace weft::analysis {

/// Reads a list of `{in: [PRESET...], start: {KEY: VALUE...}}`. A figure is shared by those presets
/// and by every one that inherits it from them.
ProfileSettings read_planned_figures(const Field& groups);

/// Replaces the figure on its line of each preset that has one, and says whether it was fitted.
void write_to_presets(const ProfileSetting& setting, const std::string& top);

}  // namespace weft::analysis
