#include "api/refit/refit.hpp"

#include <fmt/core.h>

#include "analysis/calibration/refit/refit.hpp"

namespace weft::api {

std::vector<std::string> refit_steps(const std::string& top) {
  return analysis::refit_steps(top);
}

void refit(const RefitRequest& request, const std::function<void(const std::string&)>& on_line) {
  const auto on_errors = [&](const std::string& what, const analysis::ErrorStatistics& errors) {
    on_line(fmt::format("{:<44} {:.2f}% median, {}", what, 100 * errors.median,
                        analysis::describe_errors(errors)));
  };
  analysis::refit_step(request.step, {request.top, request.data, request.validate, on_errors});
}

}  // namespace weft::api
