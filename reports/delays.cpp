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

bool all_have_critical_paths(std::span<const Data> entries) {
  return std::ranges::all_of(entries, [](Data entry) {
    return !entry["result"].present() || entry["result"]["critical_path_s"].present();
  });
}

std::string brief_bottleneck(Data result) {
  const Data bottleneck = result["bottleneck"];
  const std::string part = bottleneck["part"].text();
  const std::string culprit = bottleneck["gpu"].present() ? "GPU " + bottleneck["gpu"].text()
                                                          : bottleneck["link"].text();
  if (culprit.empty()) return part;
  return part == "other" ? culprit : part + ": " + culprit;
}

}  // namespace weft::reports
