#include "reports/delays.hpp"

#include <algorithm>

#include "reports/service_data.hpp"

namespace weft::reports {

std::optional<Contention> contention_of(Data result) {
  std::optional<double> seconds = result["lost_to_contention_s"].number();
  for (const Data& pool : result["pools"].items())
    seconds = std::max(seconds, pool["breakdown_s"]["contention"].number());
  const double whole = result[is_service(result) ? "duration_s" : "step_time_s"].number_or_zero();
  if (!seconds) return std::nullopt;
  return Contention{*seconds, whole > 0 ? std::clamp(*seconds / whole, -1.0, 1.0) : 0};
}

std::string_view parts_field(std::span<const Data> entries) {
  const bool some_lack_it = std::ranges::any_of(entries, [](Data entry) {
    return entry["result"]["step_time_s"].present() && !entry["result"][critical_path].present();
  });
  return some_lack_it ? "breakdown_s" : critical_path;
}

}  // namespace weft::reports
