#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "core/units.hpp"
#include "workload/program.hpp"

namespace weft {

/// A time for each Part.
class PartTimes {
 public:
  Time& operator[](Part part) { return times_.at(static_cast<std::size_t>(part)); }
  Time operator[](Part part) const { return times_.at(static_cast<std::size_t>(part)); }

 private:
  std::array<Time, part_names.size()> times_{};
};

template <class Amount>
struct Share {
  std::string name;
  Amount amount;
};

/// The ranks that share one program: in training, a pipeline stage.
struct StageResult {
  std::string name;
  int first_rank = 0;
  /// Of its kernels, on a healthy GPU with nothing else running.
  Time compute;
  Bytes peak_memory;
  /// What the peak consists of, largest first.
  std::vector<Share<Bytes>> memory;
};

/// All the transfers of one kind and size in one family of groups.
struct TransferSummary {
  std::string group;
  std::string operation;
  Bytes size;
  int ranks = 0;
  /// The lowest rank that takes part in any.
  int first_rank = std::numeric_limits<int>::max();
  /// Empty if it did not go through the library.
  std::string algorithm;
  std::string protocol;
  int channels = 0;
  /// In one group; the most, if groups differ.
  std::int64_t count = 0;
  /// Means, without and with contention. Waiting for members is in neither.
  Time time_alone;
  Time time;
  /// Of the slowest. Empty if latency or a copy rate bound it.
  std::string binding_link;
};

struct TrainingResult {
  double tokens_per_s_per_gpu = 0;
  double mfu = 0;
  Bytes peak_memory;
  bool fits_in_memory = true;
};

struct JobResult {
  std::string name;
  Time start;
  Time end;
  /// With the fabric to itself.
  Time time_alone;
  std::optional<TrainingResult> training;

  [[nodiscard]] double slowdown() const {
    return time_alone > Time() ? (end - start) / time_alone : 1;
  }
};

/// Utilisation is load over what a link can carry after protocol overheads.
struct LinkLoad {
  double bytes = 0;  ///< Of payload.
  double mean_utilisation = 0;
  /// Measured only if RunOptions::on_link is set.
  std::optional<double> peak_utilisation;
};

struct LinkResult : LinkLoad {
  std::string from;
  std::string to;
  std::string tier;
  int cables = 1;
  Rate capacity;
  /// Of a tier's hottest links: bytes by group, largest first.
  std::vector<Share<double>> traffic;

  [[nodiscard]] std::string name() const { return from + " -> " + to; }
};

struct TierResult : LinkLoad {
  std::string name;
  bool between_switches = false;
  std::vector<LinkResult> hottest;
};

/// Of the port that sends on a link, or of all ports.
struct QueueCounts {
  Bytes peak_queue;
  /// The times that it was stopped, by PFC or for want of credits, and for how long in all.
  std::int64_t pauses = 0;
  Time paused;
  std::int64_t marks = 0;
  std::int64_t drops = 0;
};

struct PacketCounts {
  /// Retransmissions included.
  std::int64_t sent = 0;
  std::int64_t hops = 0;
  std::int64_t retransmissions = 0;
  std::int64_t timeouts = 0;
  /// Bytes on the wire that receivers accepted.
  Bytes delivered;
  /// A flow is what one queue pair carries in one phase of a transfer.
  std::int64_t flows = 0;
  /// The most packets and credits that were in the network at once.
  std::int64_t most_held = 0;
};

struct PacketResult : PacketCounts, QueueCounts {
  struct Percentiles {
    Time p50;
    Time p90;
    Time p99;
    Time max;
  };

  Percentiles flow_time;
  /// Whether congestion control ever held a packet back.
  bool throttled = false;
  /// The worst few links by each measure.
  std::vector<Share<QueueCounts>> deepest;
  std::vector<Share<QueueCounts>> most_paused;
  /// The same step on the flow backend.
  Time fluid_step_time;
};

struct Result {
  Time step_time;

  /// The rank with the most compute, and how it spent the step.
  int busiest_rank = 0;
  PartTimes breakdown;
  /// Its communication that ran under compute, and so is not in the breakdown.
  PartTimes hidden;
  /// Its kernels by category, largest first.
  std::vector<Share<Time>> kernels;

  /// By program.
  std::vector<StageResult> stages;
  /// Longest in total first.
  std::vector<TransferSummary> transfers;
  std::optional<TrainingResult> training;

  std::vector<JobResult> jobs;
  std::vector<TierResult> tiers;
  /// Whether any transfer may have taken longer than it would have alone.
  bool contended = false;
  /// The step time less the analytical backend's. Unset where a second replay would be slow.
  std::optional<Time> lost_to_contention;

  /// Of the packet backend.
  std::optional<PacketResult> packets;

  /// By flow id.
  std::vector<Time> flow_finish;
  Time mean_flow_time;

  std::int64_t events = 0;
  int replayed_ranks = 0;
  /// Why more ranks were replayed than there are programs.
  std::vector<std::string> folding_limited_by;
  /// Before any time window is applied.
  std::int64_t trace_slices = 0;
  std::vector<std::string> warnings;
};

}  // namespace weft
