#pragma once

#include <deque>
#include <map>
#include <span>
#include <vector>

#include "backends/observe/link_meter.hpp"
#include "backends/observe/rank_tracks.hpp"
#include "backends/replay/fold.hpp"
#include "backends/replay/observer.hpp"
#include "workload/program/workload.hpp"

namespace weft::backends {

/// Writes chosen ranks to a timeline as the replay runs. A rank that was folded away is written
/// from the one that stands for it, under its own names.
class Tracer final : public ReplayObserver {
 public:
  struct Subject {
    const workload::Workload& workload;
    const topology::Fabric& fabric;
    const Folding& folding;
    const ReplayState& state;
  };

  Tracer(const Subject& subject, Timeline& timeline, LinkMeter& meter, std::span<const int> ranks);

  [[nodiscard]] std::int64_t slices() const;

  [[nodiscard]] Interest interest() const override;
  void on_pass_begun(StreamId stream, const workload::Op& repeat, Time now) override;
  void on_pass_ended(StreamId stream, const workload::Op& repeat, Time now) override;
  void on_work_done(StreamId stream, Time now) override;
  void on_late_receive(const Party& party, int rendezvous) override;
  void on_transfer_delivered(int rendezvous, Time now) override;

 private:
  struct Shown {
    int rank;
    RankTracks tracks;
  };
  /// The loops that a stream is inside.
  struct Passes {
    std::vector<std::int64_t> begun;  // by counter
    std::vector<SliceArg> open;
  };

  void show(int rank, Timeline& timeline, LinkMeter& meter);
  [[nodiscard]] std::span<Shown* const> shown_for(StreamId stream) const;
  void write_transfer(Shown& shown, const Party& party, const Rendezvous& rendezvous, Time now);
  void describe_plan(const Wiring::Binding& binding, const Rendezvous& rendezvous,
                     Slice& slice) const;
  [[nodiscard]] int last_to_arrive(int rank, const Wiring::Meeting& meeting,
                                   const Rendezvous& rendezvous) const;

  Subject subject_;
  std::deque<Shown> shown_;
  std::vector<bool> is_shown_;                   // by rank of the workload
  std::vector<std::vector<Shown*>> stands_for_;  // by replayed rank
  std::map<StreamId, Passes> passes_;
};

/// One rank for each program, and every rank that a fault touches, up to a readable number.
std::vector<int> default_trace_ranks(const Wiring& wiring, const topology::Fabric& fabric);

}  // namespace weft::backends
