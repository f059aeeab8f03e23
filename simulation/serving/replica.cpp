#include "simulation/serving/replica.hpp"

#include <algorithm>

namespace weft::simulation {

using workload::PoolRole;
using workload::StepKind;

Replica::Replica(const Parts& parts, int index, std::vector<topology::PlacedRank> ranks)
    : parts_(parts),
      index_(index),
      ranks_(std::move(ranks)),
      lanes_(std::min(pool().layout.pp, pool().scheduler.max_batch)),
      stage_free_(pool().layout.pp) {
  caches_.resize(pool().layout.dp, parts.shared.needs.empty_cache());
  schedulers_.reserve(lanes_.size() * caches_.size());
  const auto lanes = static_cast<int>(lanes_.size());
  for (int lane = 0; lane < lanes; ++lane) {
    for (Cache& cache : caches_) {
      schedulers_.emplace_back(
          Scheduler::Parts{pool(), parts.shared.needs, parts.requests.all, parts.result.journeys,
                           cache, parts.result.token_gaps},
          (pool().scheduler.max_batch + lanes - 1 - lane) / lanes);
    }
  }
}

std::span<Scheduler> Replica::schedulers_of(int lane) {
  const int each = pool().layout.dp;
  return std::span(schedulers_).subspan(static_cast<std::size_t>(lane) * each, each);
}

Exchanges& Replica::exchanges() {
  const std::shared_ptr<FabricState>& state = parts_.fabric.state();
  if (const auto known = by_state_.find(state.get()); known != by_state_.end())
    return known->second;
  if (by_state_.size() == FabricState::most_kept) by_state_.clear();
  const bool moves_caches = pool().role != PoolRole::aggregated;
  const Exchanges::Subject subject{.pool = pool(),
                                   .costs = parts_.shared.costs,
                                   .ranks = ranks_,
                                   .shares_links = parts_.fabric.shares_links(),
                                   .nvlink_has_rivals = moves_caches,
                                   .rest_has_rivals = moves_caches || pool().replicas > 1};
  return by_state_.try_emplace(state.get(), subject, state).first->second;
}

void Replica::check() {
  if (!is_up()) return;
  for (const StepKind kind : {StepKind::decoding, StepKind::prompts}) exchanges().times(kind, 1);
}

PoolLoad Replica::load() const {
  PoolLoad load;
  for (const Scheduler& scheduler : schedulers_) {
    load.waiting += scheduler.waiting();
    load.running += scheduler.running();
  }
  for (const Cache& cache : caches_)
    load.cache_use += cache.use() / static_cast<double>(caches_.size());
  return load;
}

double Replica::peak_cache_use() const {
  return std::ranges::max_element(caches_, {}, &Cache::peak_use)->peak_use();
}

/// Each attention rank has a process that takes requests in and sends tokens out, one at a time.
Time Replica::through_frontend(double seconds) {
  const Time work = Time::from_seconds(seconds * pool().gpu.host_slowness / pool().layout.dp);
  return frontend_free_ = std::max(frontend_free_, parts_.engine.now()) + work;
}

Time Replica::accept(int request, int scheduler) {
  schedulers_[scheduler].expect(request);
  if (pool().role == PoolRole::decode) return parts_.engine.now();
  const models::EngineProfile& engine = pool().engine;
  return through_frontend(engine.intake_time +
                          engine.tokenize_time * parts_.requests.all[request].input);
}

void Replica::enqueue(int request, int scheduler) {
  schedulers_[scheduler].enqueue(request, parts_.engine.now());
  wake();
}

void Replica::land(const Berth& berth) {
  schedulers_[berth.scheduler].land(berth.seat, parts_.engine.now());
  wake();
}

void Replica::release(const Berth& berth) {
  schedulers_[berth.scheduler].release(berth.seat);
  wake();
}

void Replica::wake() {
  if (!std::exchange(is_awake_, true)) parts_.engine.at_end_of_instant(*this);
}

void Replica::on_end_of_instant() {
  is_awake_ = false;
  for (int lane = 0; lane < std::ssize(lanes_); ++lane) {
    if (!lanes_[lane].is_busy) start_step(lane);
  }
  for (int index = 0; pool().role == PoolRole::decode && index < std::ssize(schedulers_); ++index) {
    while (const auto seated = schedulers_[index].seat_incoming())
      parts_.client.on_seated(seated->request, {this, index, seated->seat});
  }
}

/// TensorRT-LLM can keep prompts back, so that fewer steps are slowed by them.
bool Replica::holds_prompts(int lane) {
  const workload::SchedulerSettings& settings = pool().scheduler;
  if (settings.batch_wait_steps == 0 && settings.balance_steps == 0) return false;
  Lane& own = lanes_[lane];
  int fewest = settings.max_tokens;
  int most = 0;
  int fullest = 0;
  bool all_decode = true;
  for (const Scheduler& scheduler : schedulers_of(lane)) {
    const int offered = scheduler.tokens_on_offer(own.heard);
    fewest = std::min(fewest, offered);
    most = std::max(most, offered);
    fullest = std::max(fullest, offered + scheduler.decoding());
    all_decode = all_decode && scheduler.decoding() > 0;
  }
  const bool is_small = own.steps_held < settings.batch_wait_steps &&
                        fullest < settings.batch_wait_share * settings.max_tokens;
  const bool is_uneven = own.steps_held < settings.balance_steps && fewest == 0;
  const bool holds = most > 0 && all_decode && (is_small || is_uneven);
  own.steps_held = holds ? own.steps_held + 1 : 0;
  return holds;
}

std::optional<Time> Replica::plan_step(int lane) {
  const workload::SchedulerSettings& settings = pool().scheduler;
  const Time now = parts_.engine.now();
  Lane& own = lanes_[lane];
  const auto plan = [&](bool admits) {
    bool any = false;
    for (Scheduler& scheduler : schedulers_of(lane))
      any = scheduler.plan(now, own.heard, admits) || any;
    return any;
  };
  if (own.ended == now) {
    // With overlap, the host chose this step as soon as it had launched the last.
    const Time chosen = settings.overlap ? std::max(own.began, own.host_free) : now;
    if (own.cost.kind == StepKind::prompts || ++own.steps_unheard >= settings.receive_interval) {
      own.heard = chosen;
      own.steps_unheard = 0;
    }
    if (plan(!holds_prompts(lane))) return chosen;
  }
  own.heard = now;
  return plan(true) ? std::optional(now) : std::nullopt;
}

/// Returns when the step leaves the last stage.
Time Replica::pass_through_stages(Time duration, double head_seconds) {
  Time at = parts_.engine.now();
  if (stage_free_.size() == 1) return stage_free_.front() = at + duration;
  const Time head = Time::from_seconds(head_seconds);
  for (std::size_t stage = 0; Time & free : stage_free_) {
    const Time own = (duration - head).scaled(parts_.shared.costs.stage_shares()[stage]);
    at = free = std::max(at, free) + own + (++stage == stage_free_.size() ? head : Time());
  }
  return at;
}

void Replica::abandon(int lane, const std::string& why) {
  for (Scheduler& scheduler : schedulers_of(lane)) {
    for (const int request : scheduler.drop_all()) parts_.client.on_failed(request, why);
  }
}

void Replica::on_lost(int token, const std::string& why) {
  lanes_[token].is_busy = lanes_[token].is_paused = false;
  abandon(token, why);
}

void Replica::start_step(int lane) {
  Exchanges& links = exchanges();
  if (links.speed() == 0) {
    if (!lost_) lost_ = parts_.fabric.beyond_repair(ranks_);
    if (lost_) abandon(lane, *lost_);
    return;
  }
  const std::optional<Time> chosen = plan_step(lane);
  if (!chosen) return;
  const Time now = parts_.engine.now();
  Lane& own = lanes_[lane];
  const StepCost& cost = own.cost =
      cost_of_step(pool(), schedulers_of(lane), parts_.shared.costs, links);
  // The GPU starts once the step is prepared, and cannot end before all of it is launched.
  const Time prepared = *chosen + Time::from_seconds(cost.preparing);
  own.host_free = prepared + Time::from_seconds(cost.launching);
  const Time duration =
      std::max(std::max(now, prepared) + Time::from_seconds(cost.on_gpu()), own.host_free) - now;
  own.is_busy = true;
  own.began = own.since = now;
  own.left = 1;
  own.ended = pass_through_stages(duration, cost.head);
  // The next chunk of a prompt needs no result of this one, only the first stage.
  if (!cost.yields_tokens) own.ended = stage_free_.front();
  parts_.shared.result.seconds[host_part] += std::max(0.0, duration.seconds() - cost.on_gpu());
  schedule_end(lane);
}

double Replica::share_on_links(int lane) const {
  return lanes_[lane].cost.yields_tokens ? 1 : parts_.shared.costs.stage_shares().front();
}

/// The collectives of all its layers run as one stream, at its end, which others may slow.
void Replica::schedule_end(int lane) {
  Lane& own = lanes_[lane];
  const Time now = parts_.engine.now();
  const Time shared = Time::from_seconds(share_on_links(lane) * own.cost.exchanges.on_shared_links);
  own.time_left = own.ended - now;
  own.has_event = true;
  parts_.engine.schedule(std::max(now, own.ended - shared), *this, {lane, ++own.version});
}

void Replica::on_event(Ticket ticket) {
  Lane& own = lanes_[ticket.subject];
  if (ticket.version != own.version) return;
  own.has_event = false;
  if (own.cost.exchanges.on_shared_links == 0) return end_step(ticket.subject);
  parts_.fabric.send(*this, ticket.subject);
}

void Replica::retime(int lane) {
  Lane& own = lanes_[lane];
  const Time now = parts_.engine.now();
  if (own.has_event) {
    const double done = own.time_left > Time() ? own.left * ((now - own.since) / own.time_left) : 0;
    account(own.cost, done);
    own.left -= done;
    own.time_left = own.ended - now;
  }
  own.since = now;
  own.has_event = false;
  ++own.version;
  own.is_paused = !is_up();
  if (own.is_paused) {
    if (const auto why = parts_.fabric.beyond_repair(ranks_)) on_lost(lane, *why);
    return;
  }
  const double before = own.cost.on_gpu();
  own.cost = cost_of_step(pool(), schedulers_of(lane), parts_.shared.costs, exchanges());
  const Time planned =
      std::exchange(own.ended, now + own.time_left.scaled(own.cost.on_gpu() / before));
  for (Time& free : stage_free_) free += (own.ended - planned) / std::ssize(lanes_);
  schedule_end(lane);
}

void Replica::on_faults_changed() {
  for (int lane = 0; lane < std::ssize(lanes_); ++lane) {
    if (lanes_[lane].has_event || lanes_[lane].is_paused) retime(lane);
  }
  wake();
}

bool Replica::describe(int token, Stream& stream) {
  Exchanges& links = exchanges();
  if (links.speed() == 0) return false;
  const StepCost& cost = lanes_[token].cost;
  const double seconds = share_on_links(token) * cost.passes *
                         links.times(cost.kind, cost.exchanged_tokens).on_shared_links;
  links.describe(cost.kind, cost.exchanged_tokens, seconds, stream);
  return true;
}

void Replica::account(const StepCost& cost, double share) {
  const std::array parts{
      cost.dense + cost.head, cost.attention, cost.experts, cost.exchanges.all, 0.0, cost.gap};
  for (std::size_t part = 0; part < parts.size(); ++part)
    parts_.shared.result.seconds.at(part) += share * parts.at(part);
}

void Replica::end_step(int lane) {
  const Time now = parts_.engine.now();
  Lane& own = lanes_[lane];
  const StepCost& cost = own.cost;
  parts_.client.on_step_end(*this, lane, own.began, cost);
  account(cost, own.left);
  PoolResult& result = parts_.shared.result;
  ++result.steps;
  result.requests_in_steps += cost.decodes + cost.prompts;
  if (now > own.ended) {
    result.seconds[contention_part] += (now - own.ended).seconds();
    for (Time& free : stage_free_) free += (now - own.ended) / std::ssize(stage_free_);
  }
  own.is_busy = false;
  own.ended = now;

  // With two pools, tokens go out through a front end of their own.
  const models::EngineProfile& engine = pool().engine;
  const double chunks = pool().role != PoolRole::aggregated
                            ? 0
                            : cost.prompts + cost.decodes * pool().tokens_gained /
                                                 std::max<double>(pool().tokens_gained,
                                                                  pool().scheduler.stream_interval);
  const Time sent = chunks > 0 ? through_frontend(chunks * engine.chunk_time) : now;
  const Time at_client = sent + Time::from_seconds(engine.response_time * pool().gpu.host_slowness);
  for (int index = lane * pool().layout.dp; Scheduler & scheduler : schedulers_of(lane)) {
    scheduler.finish(now, cost.kind == StepKind::prompts ? now - own.began : Time(), outcome_);
    for (const auto [request, seat] : outcome_.prefilled) {
      parts_.result.journeys[request].first_token = at_client;
      if (pool().role == PoolRole::prefill && parts_.requests.all[request].output > 1)
        parts_.client.on_prefilled(request, {this, index, seat});
    }
    for (const int request : outcome_.ended) {
      parts_.result.journeys[request].ended = now;
      parts_.result.journeys[request].last_token = at_client;
      parts_.client.on_ended(request);
    }
    outcome_.prefilled.clear();
    outcome_.ended.clear();
    ++index;
  }
  wake();
}

}  // namespace weft::simulation
