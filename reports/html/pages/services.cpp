#include "reports/html/pages/services.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "reports/html/chart.hpp"
#include "reports/html/pages/results.hpp"
#include "reports/service_data.hpp"

namespace weft::reports::html {

std::vector<Segment> request_segments(Data result) {
  // The work is blue, and waiting is warm.
  constexpr std::array<const char*, request_legs.size()> colours{"muted", "c1", "c4", "c7",
                                                                 "c2",    "c0", "c3", "c5"};
  std::vector<Segment> segments;
  segments.reserve(request_legs.size());
  for (const Term& leg : request_legs) {
    segments.push_back({std::string(leg.title), colours.at(segments.size()),
                        result["request_breakdown_s"][leg.key].number_or_zero()});
  }
  return segments;
}

Bar request_bar(const std::string& label, Data result) {
  Bar bar{label, request_segments(result), mean_latency.text(result)};
  if (result["meets_limits"].is_false()) {
    const std::string verdict = service_verdict(result);
    bar.remark = verdict == "missed" ? "misses a limit" : verdict;
  }
  return bar;
}

Html longest_leg(Data result) {
  const double whole = mean_latency.of(result).value_or(0);
  if (whole <= 0) return {};
  const std::vector<Segment> legs = request_segments(result);
  const auto longest = std::ranges::max_element(legs, {}, &Segment::value);
  return fmt::format("A request spends {} of its time {}.",
                     show(longest->value / whole, Unit::share),
                     request_legs.at(longest - legs.begin()).meaning);
}

Cell verdict_cell(Data result) {
  const std::string verdict = service_verdict(result);
  if (verdict.empty()) return {};
  return {verdict, {}, verdict == "met" ? "good" : "bad"};
}

}  // namespace weft::reports::html
