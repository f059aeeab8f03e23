#include "simulation/serving/tracer.hpp"

#include <algorithm>
#include <queue>

#include <fmt/format.h>

#include "core/text.hpp"

namespace weft::simulation {

ServingTracer::ServingTracer(Timeline& timeline, const std::deque<Replica>& replicas,
                             std::span<const int> ranks)
    : timeline_(timeline) {
  const std::set<int> wanted(ranks.begin(), ranks.end());
  for (const Replica& replica : replicas) {
    std::vector<int> own;
    for (const topology::PlacedRank& each : replica.ranks()) own.push_back(each.rank);
    if (!wanted.empty() &&
        std::ranges::none_of(own, [&](int rank) { return wanted.contains(rank); }))
      continue;
    const workload::ServingPool& pool = replica.pool();
    Tracks& tracks = tracks_[{pool.role, replica.index()}];
    tracks.process = timeline.add_process(
        fmt::format("{} {} ({})", pool.replica_noun(), replica.index(), name_indices("rank", own)));
    for (int lane = 0; lane < pool.layout.pp; ++lane)
      tracks.lanes.push_back(timeline.add_track(
          tracks.process, pool.layout.pp > 1 ? fmt::format("steps {}", lane) : "steps"));
    tracks.counters = {timeline.add_counter(tracks.process, "waiting"),
                       timeline.add_counter(tracks.process, "running"),
                       timeline.add_counter(tracks.process, "cache in use (%)")};
  }
}

void ServingTracer::add_step(const Replica& replica, int lane, Time began, Time ended,
                             const StepCost& cost) {
  const auto found = tracks_.find({replica.pool().role, replica.index()});
  if (found == tracks_.end()) return;
  Tracks& tracks = found->second;
  const char* with_prompts = cost.decodes > 0 ? "mixed" : "prefill";
  timeline_.begin(tracks.lanes[lane], began,
                  {cost.prompts > 0 ? with_prompts : "decode",
                   "step",
                   {{"decoding", std::int64_t{cost.decodes}},
                    {"prompts", std::int64_t{cost.prompts}},
                    {"prompt_tokens", std::int64_t{cost.prompt_tokens}},
                    {"dense_s", cost.dense + cost.head},
                    {"attention_s", cost.attention},
                    {"experts_s", cost.experts},
                    {"collectives_s", cost.exchanges.all},
                    {"launches_s", cost.launching}}});
  timeline_.end(tracks.lanes[lane], ended);
  ++slices_;
  const PoolLoad load = replica.load();
  const std::array values{1.0 * load.waiting, 1.0 * load.running,
                          std::round(1000 * load.cache_use) / 10};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::exchange(tracks.values.at(i), values.at(i)) != values.at(i))
      timeline_.sample(tracks.counters.at(i), ended, values.at(i));
  }
}

void ServingTracer::add_request(Timeline::Track track, int index, const workload::ServingJob& job,
                                const Journey& journey) {
  const workload::Request& request = job.requests.all[index];
  timeline_.begin(track, journey.sent,
                  {fmt::format("request {}", index),
                   "request",
                   {{"input_tokens", std::int64_t{request.input}},
                    {"output_tokens", std::int64_t{request.output}},
                    {"reused_tokens", std::int64_t{journey.reused_tokens}},
                    {"preemptions", std::int64_t{journey.preemptions}},
                    {"ttft_s", journey.ttft().seconds()},
                    {"tpot_s", journey.tpot(request.output).value_or(Time()).seconds()}}});
  const std::array moments{journey.sent,      journey.queued,         journey.scheduled,
                           journey.prefilled, journey.transfer_began, journey.landed,
                           journey.ended};
  for (std::size_t leg = 0; leg + 1 < moments.size(); ++leg) {
    if (moments.at(leg) == moments.at(leg + 1)) continue;
    timeline_.begin(track, moments.at(leg), {std::string(leg_names.at(leg)), "leg"});
    timeline_.end(track, moments.at(leg + 1));
    ++slices_;
  }
  timeline_.end(track, journey.last_token);
  ++slices_;
}

std::int64_t ServingTracer::finish(const workload::ServingJob& job,
                                   std::span<const Journey> journeys) {
  // A request stands under the replica that ends it.
  for (int index = 0; const Journey& journey : journeys) {
    const auto found = journey.replica >= 0
                           ? tracks_.find({job.pools.back().role, journey.replica})
                           : tracks_.find({workload::PoolRole::prefill, journey.prefill_replica});
    if (found != tracks_.end() && journey.was_served()) found->second.requests.push_back(index);
    ++index;
  }
  for (auto& [replica, tracks] : tracks_) {
    // Requests overlap, so each takes the first track that is free.
    std::vector<Timeline::Track> rows;
    std::set<std::size_t> free;
    std::priority_queue<std::pair<Time, std::size_t>, std::vector<std::pair<Time, std::size_t>>,
                        std::greater<>>
        taken;
    std::ranges::stable_sort(tracks.requests, {}, [&](int index) { return journeys[index].sent; });
    for (const int index : tracks.requests) {
      for (; !taken.empty() && taken.top().first <= journeys[index].sent; taken.pop())
        free.insert(taken.top().second);
      if (free.empty()) {
        free.insert(rows.size());
        rows.push_back(
            timeline_.add_track(tracks.process, fmt::format("requests {}", rows.size())));
      }
      const std::size_t row = free.extract(free.begin()).value();
      add_request(rows[row], index, job, journeys[index]);
      taken.emplace(journeys[index].last_token, row);
    }
  }
  return slices_;
}

}  // namespace weft::simulation
