#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "backends/replay/part_times.hpp"
#include "core/share.hpp"
#include "core/units.hpp"
#include "topology/fault.hpp"
#include "workload/program/program.hpp"
#include "workload/program/uncertainty.hpp"

namespace weft::backends {

/// The ranks that share one program: in training, a pipeline stage.
struct StageResult {
  std::string name;
  int first_rank = 0;
  /// Of its kernels, on a healthy GPU with nothing else running.
  Time compute;
  Bytes peak_memory;
  /// What the peak consists of, largest first.
  std::vector<Share<Bytes>> memory;
  std::optional<int> layers;
  /// The peak as the allocator holds it, if the workload has a model.
  std::optional<Bytes> reserved_memory;
};

/// All the transfers of one kind and size in one family of groups.
struct TransferSummary {
  /// The one whose mean time is longest, by its place in the whole wiring.
  struct Slowest {
    int meeting = -1;
    int transfer = -1;
    collectives::Collective collective;
    Time time;
    /// The part of that spent waiting for buffers.
    Time queued;
  };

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
  Slowest slowest;
  /// Why it is far above its bound. Empty if it is not, or is not among the main transfers.
  std::string far_above_bound;
  /// Whether that belongs in the text: its cause is unusual, but draws no warning.
  bool worth_remark = false;
};

struct TrainingResult {
  double tokens_per_s_per_gpu = 0;
  double mfu = 0;
  Bytes peak_memory;
  bool fits_in_memory = true;
  double tflops_per_gpu = 0;
  std::int64_t parameters = 0;
  std::int64_t active_parameters = 0;
  Bytes reserved_memory;
  /// Of the step, for transfers or the host.
  double waiting_share = 0;
  workload::ExpectedError error;
  std::vector<std::string> unmeasured;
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

/// How many times as long flows took as each would alone.
struct Slowdown {
  /// The flows are no larger than this, and larger than a tenth of it unless they are the smallest.
  Bytes up_to;
  std::int64_t flows = 0;
  double mean = 0;
  double p50 = 0;
  double p99 = 0;
  double max = 0;
};

/// What holds a step back.
struct Bottleneck {
  workload::Part part = workload::Part::compute;
  /// Empty unless one is to blame.
  std::string link;
  std::optional<int> gpu;
  std::string gpu_name;

  /// The usual transfer of that part, if it has any: its group, operation and lowest rank.
  std::string group;
  std::string operation;
  int rank = 0;
  /// Whether it takes a given time, and not the network's.
  bool is_measured = false;
  /// The NVLink domains that the group spans, and the fewest that one of its family does.
  int domains = 0;
  int fewest_domains = 0;

  /// If the link or GPU is slower than its peers: why, and the time on the critical path that it
  /// would not have taken at their speed.
  std::optional<topology::Fault> fault;
  std::string cause;
  /// Set by FaultTrials, as is the cause of a fault: "nic 3" or "jitter", and how many faults held.
  std::string faulty_part;
  int faults = 0;
  Time excess;
};

/// What the observers of a replay find.
struct Measures {
  Time step_time;

  /// The step along its critical path, across all ranks.
  PartTimes critical_path;
  /// Its largest part, unless simulate() has found a culprit.
  Bottleneck bottleneck;
  /// What is slower than its peers on that path, by falling excess.
  std::vector<Bottleneck> suspects;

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

  std::vector<TierResult> tiers;
  /// Whether any transfer may have taken longer than it would have alone.
  bool contended = false;
  /// By flow id.
  std::vector<Time> flow_finish;
  Time mean_flow_time;
  /// Smallest first.
  std::vector<Slowdown> slowdown_by_size;

  std::vector<std::string> warnings;
};

}  // namespace weft::backends
