#pragma once

#include <string>
#include <vector>

#include "analysis/calibration/refit/refit.hpp"
#include "core/field.hpp"

namespace weft::analysis {

// Each takes its section of the plan.

/// One of the fits of collectives/presets.
void refit_collectives(const std::string& name, const Field& collectives, const RefitTask& task);
/// Every GPU and stack.
void refit_compute(const Field& compute, const RefitTask& task);

/// What inference adds to the GPUs, and every engine.
void refit_serving(const Field& serving, const RefitTask& task);

std::vector<std::string> texts_in_plan(const Field& list);
void write_preset(const std::string& path, const std::string& text);

}  // namespace weft::analysis
