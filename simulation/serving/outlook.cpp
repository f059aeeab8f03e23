#include "simulation/serving/outlook.hpp"

#include <algorithm>
#include <unordered_map>

#include <fmt/format.h>

#include "core/hash.hpp"
#include "simulation/serving/serve.hpp"

namespace weft::simulation {
namespace {

/// Of the requests that arrive. If fewer than this pile up, the service keeps up.
constexpr double tolerated_backlog = 0.01;
constexpr std::size_t most_repeated_requests = 200'000;
constexpr double most_repeated_seconds = 30 * 86'400;

/// One after another, at the same rate. What only one prompt had is new in each copy.
workload::Requests repeated(const workload::Requests& once, int copies) {
  const Time period =
      once.all.back().arrival + once.all.back().arrival / (std::ssize(once.all) - 1);
  std::unordered_map<std::int64_t, int> uses;
  for (const std::int64_t id : once.prefix_ids) ++uses[id];
  workload::Requests all = once;
  for (int copy = 1; copy < copies; ++copy) {
    for (workload::Request request : once.all) {
      const std::span<const std::int64_t> prefix = once.prefixes_of(request);
      request.arrival += period * copy;
      request.first_prefix = static_cast<int>(all.prefix_ids.size());
      for (const std::int64_t id : prefix)
        all.prefix_ids.push_back(uses[id] > 1 ? id : static_cast<std::int64_t>(hash_of(id, copy)));
      all.all.push_back(request);
    }
  }
  return all;
}

/// Those that have not reached a moment of their journeys when the last of them is sent.
double short_of(std::span<const Journey> journeys, Time Journey::* moment) {
  const Time now = journeys.back().sent;
  return static_cast<double>(std::ranges::count_if(
      journeys, [&](const Journey& each) { return each.was_served() && each.*moment > now; }));
}

/// How many more those are after the second half of the requests, as a share of that half.
double growth(std::span<const Journey> journeys, Time Journey::* moment) {
  const std::size_t half = journeys.size() / 2;
  return (short_of(journeys, moment) - short_of(journeys.first(half), moment)) /
         static_cast<double>(half);
}

double mean_latency(std::span<const Journey> journeys) {
  double seconds = 0;
  double served = 0;
  for (const Journey& journey : journeys) {
    if (!journey.was_served()) continue;
    seconds += journey.latency().seconds();
    ++served;
  }
  return served > 0 ? seconds / served : 0;
}

/// When the requests that were served ended, in order.
std::vector<Time> endings(std::span<const Journey> journeys) {
  std::vector<Time> times;
  for (const Journey& journey : journeys)
    if (journey.was_served()) times.push_back(journey.last_token);
  std::ranges::sort(times);
  return times;
}

/// Whether so many batches came and went that their filling and draining hide nothing.
bool has_turned_over(std::span<const Journey> journeys) {
  constexpr std::size_t least_requests = 2000;
  constexpr double least_batches = 10;
  const std::vector<Time> ends = endings(journeys);
  if (ends.size() < least_requests) return false;
  double answering = 0;
  for (const Journey& journey : journeys)
    if (journey.was_served()) answering += (journey.last_token - journey.first_token).seconds();
  return ends.back().seconds() >= least_batches * answering / static_cast<double>(ends.size());
}

/// Of the events from one share of `times` to another. Zero if they all fall at one instant.
double rate_between(std::span<const Time> times, double from, double to) {
  const auto at = [&](double share) {
    return static_cast<std::size_t>(share * static_cast<double>(times.size() - 1));
  };
  const double seconds = (times[at(to)] - times[at(from)]).seconds();
  return seconds > 0 ? static_cast<double>(at(to) - at(from)) / seconds : 0;
}

void note_overload(std::span<const Journey> journeys, ServingResult& result) {
  std::vector<Time> arrivals;
  for (const Journey& journey : journeys)
    if (journey.was_served()) arrivals.push_back(journey.sent);
  // The first requests end while batches fill, and the last while they drain.
  const double capacity = rate_between(endings(journeys), 0.25, 0.85);
  result.overloaded = true;
  result.warnings.push_back(
      fmt::format("the service is overloaded: requests arrive at {:.5g} a second and it keeps up "
                  "about {:.4g}, so its latencies grow for as long as they come",
                  rate_between(arrivals, 0, 1), capacity));
}

}  // namespace

void look_beyond_run(const Scenario& scenario, const workload::ServingJob& job,
                     const ProgressListener& on_progress, ServingResult& result) {
  const std::size_t count = job.requests.all.size();
  const double span = job.requests.all.back().arrival.seconds();
  if (span == 0 || short_of(result.journeys, &Journey::last_token) <=
                       tolerated_backlog * static_cast<double>(count))
    return;

  workload::ServingJob longer{.pools = job.pools, .router = job.router};
  std::vector<Journey> repeats;
  for (int copies = 2;
       count * copies <= most_repeated_requests && span * copies < most_repeated_seconds;
       copies *= 2) {
    longer.requests = repeated(job.requests, copies);
    repeats = serve(scenario, longer, {.on_progress = on_progress}).journeys;
    if (growth(repeats, &Journey::last_token) <= tolerated_backlog) break;
    // Batches may grow for long and then settle, but a queue that grows after two copies will not.
    if (copies > 2 && has_turned_over(repeats) &&
        growth(repeats, &Journey::first_token) > tolerated_backlog)
      break;
  }
  const std::span<const Journey> longest = repeats.empty() ? result.journeys : repeats;
  if (growth(longest, &Journey::last_token) > tolerated_backlog)
    return note_overload(longest, result);

  constexpr double worth_telling = 1.25;
  const double settled = mean_latency(longest);
  if (settled > worth_telling * mean_latency(result.journeys)) {
    result.warnings.push_back(
        fmt::format("the run ends before the service has filled up: with {} times these requests, "
                    "their mean latency is {}",
                    longest.size() / count, to_string(Time::from_seconds(settled))));
  }
}

}  // namespace weft::simulation
