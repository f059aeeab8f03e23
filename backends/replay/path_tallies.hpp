#pragma once

#include <array>
#include <vector>

#include "backends/replay/part_times.hpp"
#include "backends/replay/state.hpp"
#include "backends/replay/suspects.hpp"

namespace weft::backends {

/// What the chain of operations that leads to some point of a step adds up to. It has a fixed size,
/// so it keeps only the links and suspects that outweigh the rest, as Misra and Gries count them.
struct PathTally {
  struct Link {
    LinkId id = no_link;
    /// Of a transfer that it held back, as in its Rendezvous. Time that none took has neither.
    int meeting = -1;
    TransferId transfer = -1;
    float lead = 0;  ///< In seconds, over the others.

    [[nodiscard]] bool is_transfer() const { return meeting >= 0 || transfer >= 0; }
  };
  struct Suspect {
    int cause = -1;
    /// The replayed rank or link that it was last seen on.
    int example = 0;
    float excess = 0;  ///< In seconds, and never too many.
    workload::Part part = workload::Part::compute;
  };

  PartTimes times;
  ByPart<Link> links;
  std::array<Suspect, 4> suspects;
};

/// Follows the critical path to every stream at once, in constant memory. A stream that had to wait
/// takes over the tally of whatever ended its wait. Tallies are never changed, so that costs one
/// number; and compute is whatever time they do not account for, so that kernels cost nothing.
class PathTallies {
 public:
  /// It sets the `tally` of streams and rendezvous. All three must outlive it.
  PathTallies(ReplayState& state, const workload::Workload& workload, const Suspects& suspects);

  /// A stream's kernels or delay have ended.
  void add_work(StreamState& stream, Time now) {
    if (stream.current->part != workload::Part::compute || state_.ranks[stream.rank].is_suspect)
      count_work(stream, now);
  }
  /// It has been delivered.
  void add_transfer(Rendezvous& rendezvous, Time now);
  /// Something that belongs to a job has ended.
  void reach(int job, int tally, Time now) {
    if (now > ends_[job].time) ends_[job] = {now, tally};
  }
  /// The tally of a job that starts now.
  int begin_job(int job, Time now);

  /// Of the path to the end of the step.
  [[nodiscard]] PathTally critical() const;

 private:
  struct End {
    Time time;
    int tally = 0;
  };

  void count_work(StreamState& stream, Time now);
  /// Points `tally` at a copy with more time in it, and returns the copy.
  PathTally& extend(int& tally, workload::Part part, Time time, PathTally::Link link);
  void collect_garbage();

  ReplayState& state_;
  const workload::Workload& workload_;
  const Suspects& suspects_;
  std::vector<PathTally> tallies_;  // never beyond their capacity
  std::vector<End> ends_;           // by job
};

}  // namespace weft::backends
