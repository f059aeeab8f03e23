#pragma once

#include <deque>
#include <map>
#include <span>
#include <vector>

#include "core/timeline/timeline.hpp"
#include "simulation/serving/replica.hpp"

namespace weft::simulation {

/// Writes a process for each replica, with its steps, its load and its requests.
class ServingTracer {
 public:
  /// Only the replicas that hold any of `ranks`, unless that is empty.
  ServingTracer(Timeline& timeline, const std::deque<Replica>& replicas,
                std::span<const int> ranks);

  void add_step(const Replica& replica, int lane, Time began, Time ended, const StepCost& cost);
  /// Adds the requests, and returns the number of all slices.
  std::int64_t finish(const workload::ServingJob& job, std::span<const Journey> journeys);

 private:
  struct Tracks {
    Timeline::Process process{};
    std::vector<Timeline::Track> lanes;
    std::array<Timeline::Counter, 3> counters{};
    std::array<double, 3> values{-1, -1, -1};
    std::vector<int> requests;
  };

  void add_request(Timeline::Track track, int index, const workload::ServingJob& job,
                   const Journey& journey);

  Timeline& timeline_;
  /// By the pool's role and the replica's index.
  std::map<std::pair<workload::PoolRole, int>, Tracks> tracks_;
  std::int64_t slices_ = 0;
};

}  // namespace weft::simulation
