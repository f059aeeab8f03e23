#pragma once

// For tools/refit. This is no command: it rewrites the presets that it reads, in the source tree.

#include <functional>
#include <string>
#include <vector>

namespace weft::api {

struct RefitRequest {
  /// The top of the source tree.
  std::string top;
  /// The folder of measurements.
  std::string data;
  std::string step;
  /// Also finds the errors of the rows that are left out of each fit.
  bool validate = false;
};

/// The steps of the plan, in order.
std::vector<std::string> refit_steps(const std::string& top);

/// Runs one step, giving `on_line` the errors of each fit as it ends. Throws InputError or
/// RunError.
void refit(const RefitRequest& request, const std::function<void(const std::string&)>& on_line);

}  // namespace weft::api
