#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "backends/network/settings.hpp"
#include "backends/replay/changes.hpp"
#include "backends/replay/lone_transfers.hpp"
#include "backends/replay/observer.hpp"
#include "backends/replay/path_tallies.hpp"
#include "backends/replay/squad_clocks.hpp"
#include "backends/replay/state.hpp"
#include "core/prefetch.hpp"

namespace weft::backends {

/// Runs every stream of every rank, event by event. Bubbles, overlap and waiting for a slow
/// rank all come out of this, never from a formula.
class Replay final : private EventHandler, private NetworkClient, private SquadClocks::Client {
 public:
  /// With squads, which must outlive it, these run ahead and times move by rounding. Only the
  /// observer of the clock is then told of things in their order. That needs fluids on a fabric
  /// that does not change, no raw flows, and no `load_observer`.
  Replay(const Wiring& wiring, std::span<const Code> codes, const Squads* squads = nullptr);

  [[nodiscard]] const ReplayState& state() const { return state_; }
  [[nodiscard]] bool has_squads() const { return squads_ != nullptr; }
  /// The latest moment that any rank has reached.
  [[nodiscard]] Time latest() const { return latest_; }
  [[nodiscard]] std::int64_t events_run() const {
    return engine_.events_run() + (ahead_ ? ahead_->clocks.events_run() : 0);
  }
  [[nodiscard]] const Network& network() const { return *network_; }
  /// Whether every stream has reached its end and every message has been received.
  [[nodiscard]] bool complete() const { return jobs_done_ == state_.jobs.size(); }
  /// A rendezvous whose parties asked for different things, or -1. It never starts.
  [[nodiscard]] int mismatch() const { return mismatch_; }

  void observe(ReplayObserver& observer);
  /// Has it follow the critical path. Unlike an observer of all ranks, that bars no short cut.
  const PathTallies& tally_paths(const workload::Workload& workload, const Suspects& suspects) {
    return paths_.emplace(state_, workload, suspects);
  }

  struct Setting {
    Backend backend = Backend::flow;
    /// Set if the fabric changes during the run.
    std::optional<FabricChanges::Subject> changes;
    /// Throws for a rank of the workload whose GPU is dead for good from some moment.
    std::function<void(int rank, Time from)> refuse_dead;
    Time until = Time::never();
    /// As in NetworkParts.
    bool batches_bursts = false;
    LoadObserver* load_observer = nullptr;
    PacketMeter* packet_meter = nullptr;
    std::function<void()> poll;
  };
  /// Runs until nothing can advance, or `until`, and returns when the last thing happened.
  Time run(const Setting& setting);
  /// Afterwards: what the network carried, under the ids of the wiring's transfers.
  void for_each_carried(const Network::CarriedVisitor& visit) const;

 private:
  class Calendar final : public EventHandler {
   public:
    explicit Calendar(Replay& replay) : replay_(replay) {}
    void on_event(Ticket ticket) override;

   private:
    Replay& replay_;
  };

  /// Where a GPU stands among its faults. They are followed only while it computes.
  struct GpuHealth {
    topology::FaultClock clock;
    Time next_change;
    /// Its kernels make no progress before this.
    Time dead_until;
  };

  struct Lockstep {
    int leader = -1;  // unless the squad's ranks differ
    bool is_kept = false;
    unsigned misses = 0;             // chances in a row from which nothing came
    int in_flight = -1;              // the leader's rendezvous
    std::vector<std::int64_t> runs;  // by site: of the transfers that it has run for all
  };
  /// What squads need to run ahead.
  struct Ahead {
    Ahead(Replay& replay, const Setting& setting);

    const Squads& squads;
    SquadClocks clocks;
    LoneTransfers lone;
    std::vector<Lockstep> locksteps;  // by squad
  };

  // calendar.cpp: jobs and faults. `by` is the stream whose end let a job start, or -1.
  void fill_calendar();
  void release_job(int job, StreamId by);
  void start_job(int job, StreamId by);
  void finish_part_of_job(StreamId last);
  [[nodiscard]] bool has_kernels_left(int rank) const;
  void follow_faults(int rank);
  [[nodiscard]] bool is_dead(int rank, Time at) const;
  [[nodiscard]] Time end_of_measured(const Rendezvous& rendezvous) const;
  /// When its kernels next make progress.
  [[nodiscard]] Time alive_from(const RankState& rank) const {
    return rank.faults < 0 ? now_ : std::max(now_, health_[rank.faults].dead_until);
  }

  // replay.cpp: streams.
  void on_event(Ticket ticket) override;
  void expect(std::span<const Ticket> tickets) override;
  void on_squad_event(int squad, Time at, Ticket ticket) override;
  void handle(Ticket ticket, Time at, int squad);
  void tick(Time at, int squad = Squads::none);
  void schedule(int squad, Time at, Ticket ticket) {
    squad == Squads::none ? engine_.schedule(at, *this, ticket)
                          : ahead_->clocks.schedule(squad, at, ticket);
  }
  void wake(StreamId id) {
    state_.streams[id].status = StreamState::Status::running;
    ready_.push_back(id);
  }
  void drain();
  void advance(StreamId id);
  void end_stream(StreamId id);
  bool start_work(StreamId id, const Instruction& work);
  void set_alarm(StreamId id);
  bool must_wait(StreamId id, const Instruction& transfer);
  void wait(Waiter waiter, EventState& event);
  void record(StreamId id, int event);
  void call(StreamId id, const Instruction& instruction);
  bool end_block(StreamId id);
  void press(const Party& party, int sign);
  void retime(const RankState& rank);
  double draw_jitter(StreamId id, const Instruction& kernels);

  // rendezvous.cpp: transfers.
  void on_delivered(int token, LinkId binding) override;
  void deliver(int id, LinkId binding);
  void on_timer(Ticket ticket, Time at, int squad);
  void set_timer(int id, Time at);
  std::uint32_t& turns_taken(const StreamState& stream, int site);
  void post(StreamId id, const Instruction& instruction);
  int find_rendezvous(int meeting, std::uint32_t turn);
  int open_rendezvous(int meeting, int parties);
  void dequeue(int id);
  bool join(int id, StreamId stream, const Instruction& instruction);
  void start_transfer(int id);
  Time reserve_buffers(const Rendezvous& rendezvous);
  void hand_to_network(int id);
  bool run_alone(int id);
  [[nodiscard]] bool is_own(const RankState& rank, const Instruction& transfer) const {
    return ahead_->squads.of_meeting[rank.bindings[transfer.index].meeting] != Squads::none;
  }
  [[nodiscard]] int squad_of(const Rendezvous& rendezvous) const {
    return ahead_ ? ahead_->squads.of_meeting[rendezvous.meeting] : Squads::none;
  }
  void release(int id);

  // lockstep.cpp: one rank runs for its squad.
  [[nodiscard]] bool may_keep_step(int squad, int leader) const;
  void choose_leaders();
  [[nodiscard]] bool stands_as(const RankState& rank, const RankState& leader) const;
  void regroup(int delivered);
  void follow(RankState& rank, const RankState& leader);
  void follow_into(int leaders, const RankState& rank);
  [[nodiscard]] bool may_post_for_all(const RankState& leader, const Instruction& transfer) const;
  void break_step_at(StreamId id);
  void single_out(int rendezvous);
  void break_step(int squad);
  void credit_followers();

  /// What a stream is likely to touch when it next runs.
  [[gnu::always_inline]] void prefetch_around(StreamId id) const {
    const StreamState& stream = state_.streams[id];
    prefetch(state_.ranks[stream.rank]);
    prefetch(state_.streams[stream.partner]);
  }

  template <class Tell>
  void tell(const StreamState& stream, Tell tell_one) {
    if (!state_.ranks[stream.rank].observed) return;
    for (ReplayObserver* observer : stream_observers_) tell_one(*observer);
  }

  const Squads* squads_;
  ReplayState state_;
  Engine engine_;
  std::unique_ptr<Network> network_;
  std::optional<FabricChanges> changes_;
  std::optional<Ahead> ahead_;
  std::optional<PathTallies> paths_;
  std::vector<GpuHealth> health_;  // as Wiring::gpu_faults
  std::function<void(int, Time)> refuse_dead_;
  std::vector<StreamId> ready_;
  std::vector<ReplayObserver*> stream_observers_;
  std::vector<ReplayObserver*> transfer_observers_;
  ReplayObserver* clock_observer_ = nullptr;
  int clock_rank_ = 0;
  Time observed_until_;
  Time now_;  // of the event in hand, which is later than the engine's while its squad runs ahead
  Time latest_;
  Calendar calendar_{*this};
  std::vector<std::uint32_t> draws_;  // of jitter, by stream
  std::vector<Time> buffers_free_;    // as Wiring::Meeting::connections
  std::size_t streams_done_ = 0;
  std::size_t jobs_done_ = 0;
  int mismatch_ = -1;
};

}  // namespace weft::backends
