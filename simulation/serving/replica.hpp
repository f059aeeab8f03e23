#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "simulation/serving/result.hpp"
#include "simulation/serving/step_cost.hpp"

namespace weft::simulation {

class Replica;

/// A request's room in some replica.
struct Berth {
  Replica* replica = nullptr;
  int scheduler = 0;
  int seat = 0;
};

class ReplicaClient {
 public:
  virtual ~ReplicaClient() = default;
  /// In a prefill pool: its cache stays there until it is released.
  virtual void on_prefilled(int request, const Berth& berth) = 0;
  /// In a decode pool: it waits there for its cache to land.
  virtual void on_seated(int request, const Berth& berth) = 0;
  /// Its journey is complete, though its last token may not have reached the client yet.
  virtual void on_ended(int request) = 0;
  /// It has no room anywhere now, except perhaps where its cache waits to be sent.
  virtual void on_failed(int request, const std::string& why) = 0;
  /// Before the step changes anything.
  virtual void on_step_end(const Replica& replica, int lane, Time began, const StepCost& cost) = 0;
};

/// What the replicas of a pool share.
struct PoolParts {
  PoolParts(const workload::ServingPool& given, const workload::Requests& requests)
      : pool(given), costs(given), needs(given, requests) {}

  const workload::ServingPool& pool;
  workload::PassCosts costs;
  CacheNeeds needs;
  PoolResult result;
};

/// One copy of the model, which runs steps for as long as it has work.
///
/// A pipeline keeps a step in flight for each stage. Each such *lane* has its own requests, and a
/// scheduler for each attention rank. The lanes share that rank's cache.
class Replica final : private EventHandler, private Sender {
 public:
  /// All of it must outlive the replica.
  struct Parts {
    PoolParts& shared;
    Engine& engine;
    LiveFabric& fabric;
    ReplicaClient& client;
    const workload::Requests& requests;
    ServingResult& result;
  };

  Replica(const Parts& parts, int index, std::vector<topology::PlacedRank> ranks);

  /// In its pool.
  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] const PoolParts& shared() const { return parts_.shared; }
  [[nodiscard]] const workload::ServingPool& pool() const { return parts_.shared.pool; }
  [[nodiscard]] const std::vector<topology::PlacedRank>& ranks() const { return ranks_; }
  /// By lane, and then by attention rank.
  [[nodiscard]] std::span<const Scheduler> schedulers() const { return schedulers_; }
  [[nodiscard]] PoolLoad load() const;
  [[nodiscard]] double peak_cache_use() const;
  [[nodiscard]] bool is_up() { return exchanges().speed() > 0; }

  /// Gives a request to one of its schedulers, and returns when the front end will have taken it
  /// in.
  Time accept(int request, int scheduler);
  void enqueue(int request, int scheduler);
  void land(const Berth& berth);
  void release(const Berth& berth);
  /// Starts whatever it can, once all else at this instant has happened.
  void wake();
  /// What is left of its steps goes on at the new pace, or waits.
  void on_faults_changed();

  /// Plans its smallest steps of both kinds. Throws as a run would.
  void check();

 private:
  struct Lane {
    bool is_busy = false;
    StepCost cost;
    Time began;
    /// As planned, while it is busy.
    Time ended = Time::never();
    /// When the host had launched all of the step.
    Time host_free;
    /// Of its event. It has none while it waits for a repair, or while its stream runs.
    std::uint32_t version = 0;
    bool has_event = false;
    /// The share of the step that was left at `since`, and how long that takes or took.
    double left = 1;
    Time since;
    Time time_left;
    bool is_paused = false;
    /// The latest arrival that its schedulers know of.
    Time heard;
    int steps_unheard = 0;
    int steps_held = 0;
  };

  void on_event(Ticket ticket) override;
  void on_end_of_instant() override;
  bool describe(int token, Stream& stream) override;
  void on_sent(int token) override { end_step(token); }
  void on_lost(int token, const std::string& why) override;
  [[nodiscard]] std::vector<topology::PlacedRank> ranks_of(int /*token*/) const override {
    return ranks_;
  }

  Exchanges& exchanges();
  [[nodiscard]] std::span<Scheduler> schedulers_of(int lane);
  bool holds_prompts(int lane);
  /// Returns when the host began on the step, if there is one.
  std::optional<Time> plan_step(int lane);
  void start_step(int lane);
  void abandon(int lane, const std::string& why);
  Time pass_through_stages(Time duration, double head_seconds);
  void end_step(int lane);
  void schedule_end(int lane);
  [[nodiscard]] double share_on_links(int lane) const;
  void retime(int lane);
  void account(const StepCost& cost, double share);
  Time through_frontend(double seconds);

  Parts parts_;
  int index_;
  std::vector<topology::PlacedRank> ranks_;
  std::deque<Cache> caches_;
  std::vector<Scheduler> schedulers_;
  std::vector<Lane> lanes_;
  std::vector<Time> stage_free_;
  Time frontend_free_;
  bool is_awake_ = false;
  /// Why it will never work again, once that is known.
  std::optional<std::string> lost_;
  std::map<const FabricState*, Exchanges> by_state_;
  Scheduler::Outcome outcome_;
};

}  // namespace weft::simulation
