#include "reports/service_data.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

#include "core/text.hpp"

namespace weft::reports {

std::string limit_name(Data limit) {
  const std::string name = limit["name"].text();
  const auto* known = std::ranges::find(service_latencies, name + "_s", &Term::key);
  return fmt::format("{} p{:g}", known != service_latencies.end() ? known->title : name,
                     limit["percentile"].number_or_zero());
}

std::string service_verdict(Data result) {
  if (result["overloaded"].is_true()) return "overloaded";
  if (result["rejected"].integer() > 0) return "rejects requests";
  if (result["failed"].integer() > 0) return "loses requests";
  if (result["meets_limits"].is_false()) return "missed";
  return result["limits"].first().present() ? "met" : "";
}

std::vector<std::string> service_shortcomings(Data result) {
  std::vector<std::string> all;
  if (result["overloaded"].is_true()) all.emplace_back("it is overloaded");
  if (const std::int64_t rejected = result["rejected"].integer(); rejected > 0)
    all.push_back("it rejects " + counted(rejected, "request"));
  if (const std::int64_t failed = result["failed"].integer(); failed > 0)
    all.push_back("it loses " + counted(failed, "request"));
  for (const Data& limit : result["limits"].items()) {
    if (limit["met"].is_true()) continue;
    all.push_back(fmt::format("{} is {}, above {}", limit_name(limit),
                              to_string(limit["value_s"].time()),
                              to_string(limit["limit_s"].time())));
  }
  return all;
}

std::vector<Data> frontier_points(Data search) {
  std::vector<Data> points = search["operating_points"].items();
  std::erase_if(points, [](Data point) { return !point["on_frontier"].is_true(); });
  std::ranges::stable_sort(points, std::greater(), [](Data point) {
    return point["output_tokens_per_s_per_user"].number_or_zero();
  });
  return points;
}

std::string describe_own_deployment(Data search) {
  const Data own = search["baseline"];
  if (!own["result"].present())
    return "The scenario's own layout is invalid: " + own["error"].text();
  const std::vector<std::string> faults = service_shortcomings(own["result"]);
  return fmt::format("The scenario's own layout ({}) takes {} and {}.", own["layout"].text(),
                     counted(own["result"]["gpus"].integer(), "GPU"),
                     faults.empty() ? "meets the limits" : "falls short: " + join(faults, "; "));
}

}  // namespace weft::reports
