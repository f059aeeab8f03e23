#pragma once

#include "backends/observe/measures.hpp"
#include "backends/packet/meter/counts.hpp"
#include "simulation/campaign_result.hpp"

namespace weft::simulation {

/// Up to here a second replay is too quick to notice.
inline constexpr std::int64_t cheap_events = 2'000'000;

struct JobResult {
  std::string name;
  Time start;
  Time end;
  /// With the fabric to itself.
  Time time_alone;
  std::optional<backends::TrainingResult> training;

  [[nodiscard]] double slowdown() const {
    return time_alone > Time() ? (end - start) / time_alone : 1;
  }
};

/// What another choice would take off a step.
struct Saving {
  Time time;
  /// From the transfers' own times, where a second run would be slow.
  bool is_estimate = false;
};

struct Result : backends::Measures {
  std::vector<JobResult> jobs;
  /// The step time less the analytical backend's. Unset where a second replay would be slow.
  std::optional<Time> lost_to_contention;
  /// The step time less that without faults. Unset if there are none, or where that would be slow
  /// to find and the critical path shows the culprit.
  std::optional<Time> lost_to_faults;
  /// By `library: best`, if that was asked and is worth telling.
  std::optional<Saving> best_would_save;

  std::optional<CampaignResult> campaign;
  /// Of the packet backend.
  std::optional<backends::PacketResult> packets;

  std::int64_t events = 0;
  int replayed_ranks = 0;
  /// Why more ranks were replayed than there are programs.
  std::vector<std::string> folding_limited_by;
  /// Before any time window is applied.
  std::int64_t trace_slices = 0;
};

}  // namespace weft::simulation
