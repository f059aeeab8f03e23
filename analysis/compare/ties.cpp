#include "analysis/compare/ties.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/compare/settings.hpp"
#include "core/dotted.hpp"

namespace weft::analysis {

bool are_close(double first, double second) {
  return std::max(first, second) <= std::min(first, second) * (1 + repeat_error);
}

bool are_tied(const Value& first, const Value& second) {
  const auto share = [&](const std::string& key) {
    return identity_of_setting(setting_of(*first.find("scenario"), key)) ==
           identity_of_setting(setting_of(*second.find("scenario"), key));
  };
  // Two presets may differ only in their links.
  const bool same_gpu = share("cluster.preset") || share("compute");
  const bool same_kernels = same_gpu && share("workload.model") && share("workload.stack");
  // The same layout on other GPUs of the cluster runs the same kernels.
  const auto layout_of = [](const Value& result) {
    Value workload = setting_of(*result.find("scenario"), "workload");
    if (workload.is_map()) workload.erase("placement");
    return identity_of_setting(workload);
  };
  const bool same_work = layout_of(first) == layout_of(second);
  double margin = 0;
  for (const Value* result : {&first, &second}) {
    const std::optional<double> total = find_number(*result, "step_time_error.total");
    const std::optional<double> layout = find_number(*result, "step_time_error.layout");
    if (!total || !layout) return false;
    const double machine = std::sqrt(std::max(0.0, *total * *total - *layout * *layout));
    // An error that the two share cancels.
    margin = std::hypot(margin, same_kernels ? 0 : machine, same_work ? 0 : *layout);
  }
  margin = std::max(margin, repeat_error);
  const auto differ_in = [&](const std::string& key) {
    const std::optional<double> one = find_number(first, key);
    const std::optional<double> other = find_number(second, key);
    return one && other && std::max(*one, *other) > std::min(*one, *other) * std::exp(margin);
  };
  return !differ_in("step_time_s") && !differ_in("wall_time_s");
}

}  // namespace weft::analysis
