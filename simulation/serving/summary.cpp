#include "simulation/serving/summary.hpp"

#include <algorithm>
#include <cmath>

namespace weft::simulation {
namespace {

/// Between the two nearest, as NumPy and the engines' benchmarks take it.
Time percentile_of(const std::vector<Time>& sorted, double percent) {
  const double place = percent / 100 * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const Time above = sorted[std::min(below + 1, sorted.size() - 1)];
  return sorted[below] + (above - sorted[below]).scaled(place - static_cast<double>(below));
}

/// Also holds the times to their limit, if they have one.
Spread spread_of(std::vector<Time> times, std::string_view name, std::optional<Time> limit,
                 double percentile, ServingSummary& summary) {
  std::ranges::sort(times);
  if (limit) summary.limits.push_back({name, *limit, percentile_of(times, percentile)});
  double seconds = 0;
  for (const Time time : times) seconds += time.seconds();
  return {Time::from_seconds(seconds / static_cast<double>(times.size())), percentile_of(times, 50),
          percentile_of(times, 90), percentile_of(times, 99), times.back()};
}

}  // namespace

bool ServingSummary::meets_limits() const {
  return !overloaded && rejected + failed == 0 && std::ranges::all_of(limits, &LimitCheck::is_met);
}

ServingSummary summarise(const workload::ServingJob& job, const ServingResult& result) {
  const workload::LatencyLimits& limits = job.limits;
  const auto is_within = [](std::optional<Time> time, std::optional<Time> limit) {
    return !time || !limit || *time <= *limit;
  };
  ServingSummary summary;
  std::vector<Time> ttfts;
  std::vector<Time> tpots;
  std::vector<Time> latencies;
  for (std::size_t i = 0; i < result.journeys.size(); ++i) {
    const Journey& journey = result.journeys[i];
    const workload::Request& request = job.requests.all[i];
    if (!journey.was_served()) {
      ++(journey.failed ? summary.failed : summary.rejected);
      continue;
    }
    ++summary.completed;
    const std::optional<Time> tpot = journey.tpot(request.output);
    ttfts.push_back(journey.ttft());
    latencies.push_back(journey.latency());
    if (tpot) tpots.push_back(*tpot);
    if (is_within(journey.ttft(), limits.ttft) && is_within(tpot, limits.tpot) &&
        is_within(journey.latency(), limits.latency))
      ++summary.good;
    summary.input_tokens += request.input;
    summary.output_tokens += request.output;
    summary.reused_tokens += journey.reused_tokens;
    summary.preemptions += journey.preemptions;
    summary.duration = std::max(summary.duration, journey.last_token);
    for (std::size_t leg = 0; const Time time : journey.legs())
      summary.leg_seconds.at(leg++) += time.seconds();
  }
  for (double& seconds : summary.leg_seconds) seconds /= static_cast<double>(summary.completed);
  summary.ttft = spread_of(std::move(ttfts), "ttft", limits.ttft, limits.percentile, summary);
  if (!tpots.empty())
    summary.tpot = spread_of(std::move(tpots), "tpot", limits.tpot, limits.percentile, summary);
  summary.latency =
      spread_of(std::move(latencies), "latency", limits.latency, limits.percentile, summary);
  if (const TimeHistogram& gaps = result.token_gaps; !gaps.empty())
    summary.itl = {gaps.mean(), gaps.percentile(50), gaps.percentile(90), gaps.percentile(99),
                   gaps.percentile(100)};
  summary.overloaded = result.overloaded;
  return summary;
}

}  // namespace weft::simulation
