#pragma once

#include <deque>
#include <set>
#include <span>
#include <vector>

#include "core/pool.hpp"
#include "simulation/serving/cache_needs.hpp"
#include "simulation/serving/histogram.hpp"
#include "simulation/serving/journey.hpp"

namespace weft::simulation {

/// One rank's part of a step.
struct RankWork {
  struct Chunk {
    int tokens = 0;
    int cached = 0;
  };

  int decodes = 0;
  /// Their lengths together, with the tokens that they gain.
  std::int64_t context = 0;
  std::vector<Chunk> chunks;
  int prompt_tokens = 0;
  /// False if it has only chunks that end no prompt.
  bool yields_tokens = false;
};

/// Chooses the tokens of each step for one attention rank, and keeps its requests' room in the
/// cache.
///
/// All that are decoding gain the same in a step, so they are kept against a clock of tokens and a
/// step without arrivals or ends costs the same however many there are.
class Scheduler {
 public:
  /// All of it must outlive the scheduler.
  struct Parts {
    const workload::ServingPool& pool;
    const CacheNeeds& needs;
    std::span<const workload::Request> requests;
    std::span<Journey> journeys;
    Cache& cache;
    TimeHistogram& token_gaps;
  };

  /// A request that has room here.
  struct Seated {
    int request = 0;
    int seat = 0;
  };

  /// What a step has brought about.
  struct Outcome {
    /// They have their first token. In a prefill pool they keep their seats until release().
    std::vector<Seated> prefilled;
    std::vector<int> ended;
  };

  Scheduler(const Parts& parts, int max_batch);

  /// A router has chosen it for this request, which will come later.
  void expect(int request);
  /// Of those that it expects or has.
  [[nodiscard]] int requests() const { return load_requests_; }
  [[nodiscard]] std::int64_t prompt_tokens() const { return load_tokens_; }
  [[nodiscard]] int waiting() const { return static_cast<int>(waiting_.size() + incoming_.size()); }
  [[nodiscard]] int running() const { return running_; }
  [[nodiscard]] int decoding() const { return static_cast<int>(by_end_.size()); }
  [[nodiscard]] const Cache& cache() const { return parts_.cache; }

  void enqueue(int request, Time now);

  // In a decode pool, a request waits for room, and then for its cache to arrive.
  [[nodiscard]] std::optional<Seated> seat_incoming();
  /// What has yet to be sent to it, on each tensor rank.
  [[nodiscard]] double bytes_lacking(int seat) const;
  void land(int seat, Time now);

  /// Frees a seat that no step uses: one whose cache has been sent, or will never arrive.
  void release(int seat);
  /// Forgets every request but those whose caches are in transit, and returns them.
  std::vector<int> drop_all();

  /// The tokens that a step could take of prompts that came by `heard`, if memory allowed.
  [[nodiscard]] int tokens_on_offer(Time heard) const;
  /// Chooses a step among those that came by `heard`. Returns whether it has any token.
  bool plan(Time now, Time heard, bool admits);
  [[nodiscard]] const RankWork& work() const { return work_; }
  /// `with_prompts` is the step's time if any rank had a prompt in it, and else zero.
  void finish(Time now, Time with_prompts, Outcome& outcome);

 private:
  struct Waiting {
    int request = 0;
    int generated = 0;
    Time since;
    Time last_token;
    /// If it was preempted: the tokens that it had, and the cache's taken() at which they start to
    /// go.
    int had = 0;
    double safe_until = 0;
  };

  struct Seat {
    int request = 0;
    int generated = 0;
    /// Its prompt, and what it had generated if it was preempted.
    int length = 0;
    int computed = 0;
    bool is_running = true;
    std::int64_t serial = 0;
    /// Until it has decoded.
    Time last_token;
    // While it decodes, it has `offset` + the clock of tokens in the cache, until the clock is
    // `end`.
    bool is_decoding = false;
    std::int64_t offset = 0;
    std::int64_t end = 0;
  };

  [[nodiscard]] const workload::Request& request_of(const Seat& seat) const {
    return parts_.requests[seat.request];
  }
  [[nodiscard]] int phase_of(std::int64_t tokens) const;
  [[nodiscard]] bool has_room_for(const Waiting& next) const;
  [[nodiscard]] int tokens_found(const Waiting& next) const;
  int admit(const Waiting& next);
  void vacate(int seat);
  void forget(int request);
  void compute(Seat& seat, int tokens);
  void start_decoding(int seat);
  void stop_decoding(int seat);
  void preempt_youngest(Time now);
  /// Returns whether it had to preempt.
  bool plan_decodes(Time now);
  void plan_prompts(Time now, Time heard, bool admits);
  void add_chunk(int seat, int& budget);
  void end_prompt(int seat, Time now, Outcome& outcome);

  Parts parts_;
  const workload::SchedulerSettings& settings_;
  int step_tokens_;  // of one request that decodes
  int most_running_;
  bool sets_aside_;  // all that a request will need

  Pool<Seat> seats_;
  std::deque<Waiting> waiting_;
  std::deque<Waiting> incoming_;
  std::deque<int> prefilling_;
  std::vector<int> landed_;
  std::vector<int> newcomers_;  // those that decode, but have yet to in a step
  std::set<std::pair<std::int64_t, int>> by_end_;
  std::set<std::pair<std::int64_t, int>> by_age_;
  int running_ = 0;
  int load_requests_ = 0;
  std::int64_t load_tokens_ = 0;
  std::int64_t serial_ = 0;

  std::int64_t clock_ = 0;
  double owed_ = 0;  // the fraction of a token that speculation has gained
  std::int64_t offsets_ = 0;
  std::int64_t ends_ = 0;
  std::vector<int> by_phase_;  // how many offsets have each remainder by the block's size
  int steps_since_preempting_ = 0;
  Time last_decode_;
  Time behind_prompts_;
  RankWork work_;
};

}  // namespace weft::simulation
