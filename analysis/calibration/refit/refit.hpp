#pragma once

// Refits the built-in presets as tools/refit/plan.yaml says. Only that tool and its test link this.

#include <functional>
#include <string>
#include <vector>

#include "analysis/calibration/errors.hpp"

namespace weft::analysis {

struct RefitTask {
  /// The top of the source tree, which holds the plan and the presets.
  std::string top;
  /// Holds collectives/, kernels/, training/runs/ and serving/.
  std::string data;
  /// Also repeats each fit without each group of its rows.
  bool validate = false;
  /// Told of each group of rows as soon as its errors are known.
  std::function<void(const std::string& what, const ErrorStatistics& errors)> on_errors;
};

/// In order; a name may come twice. Each step starts from the presets that are built in, so the
/// program must be rebuilt between them.
std::vector<std::string> refit_steps(const std::string& top);

/// Runs one step, and rewrites the files of its presets. Throws InputError.
void refit_step(const std::string& name, const RefitTask& task);

}  // namespace weft::analysis
