#include "simulation/serving/scheduler.hpp"

#include <algorithm>
#include <cmath>

namespace weft::simulation {
namespace {

using workload::Admission;
using workload::PoolRole;

// SGLang expects a share of the output that running requests may yet have, and counts no more than
// 4,096 tokens of each. The share falls for as long as it need not retract any.
constexpr int longest_expected_output = 4096;
double expected_share(int steps_since_preempting) {
  return std::lerp(0.7, 0.098, std::min(1.0, steps_since_preempting / 600.0));
}

}  // namespace

Scheduler::Scheduler(const Parts& parts, int max_batch)
    : parts_(parts),
      settings_(parts.pool.scheduler),
      step_tokens_(parts.pool.role == PoolRole::prefill ? 1 : 1 + parts.pool.draft_tokens),
      most_running_(std::min(max_batch, settings_.max_tokens / step_tokens_)),
      sets_aside_(settings_.admission == Admission::whole),
      by_phase_(settings_.block_size) {}

void Scheduler::expect(int request) {
  ++load_requests_;
  load_tokens_ += parts_.requests[request].input;
}

void Scheduler::enqueue(int request, Time now) {
  (parts_.pool.role == PoolRole::decode ? incoming_ : waiting_).push_back({request, 0, now});
}

int Scheduler::phase_of(std::int64_t tokens) const {
  const auto remainder = static_cast<int>(tokens % settings_.block_size);
  return remainder < 0 ? remainder + settings_.block_size : remainder;
}

bool Scheduler::has_room_for(const Waiting& next) const {
  if (running_ == most_running_) return false;
  const CacheNeeds& needs = parts_.needs;
  const workload::Request& request = parts_.requests[next.request];
  int tokens = sets_aside_ ? needs.longest(request) : request.input + next.generated;
  Bytes expected;
  if (settings_.admission == Admission::estimate) {
    tokens = std::min(needs.longest(request), tokens + longest_expected_output);
    // Those that have yet to decode count in full.
    double to_come = expected_share(steps_since_preempting_) *
                     std::min(static_cast<double>(ends_ - decoding() * clock_),
                              1.0 * decoding() * longest_expected_output);
    for (const int seat : prefilling_)
      to_come += std::min(needs.longest(request_of(seats_[seat])) - seats_[seat].length,
                          longest_expected_output);
    expected = Bytes::rounded(to_come * needs.sizes().growth());
  }
  return needs.own_bytes(request, tokens) + parts_.cache.room_to_pin(needs.prefix_of(request)) +
             expected <=
         parts_.cache.free();
}

/// Those of its prefix, and after a preemption its own as far as they have not been overwritten.
int Scheduler::tokens_found(const Waiting& next) const {
  const CacheNeeds& needs = parts_.needs;
  const Cache::Prefix prefix = needs.prefix_of(parts_.requests[next.request]);
  const int pieces = parts_.cache.match(prefix);
  const int shared = pieces * needs.piece_tokens();
  if (!settings_.prefix_cache || pieces < std::ssize(prefix) || needs.block() == Bytes())
    return shared;
  const double lost = std::max(0.0, parts_.cache.taken() - next.safe_until) / needs.block().real();
  const int whole_blocks = next.had / settings_.block_size;
  return std::max(shared,
                  static_cast<int>(std::max(0.0, whole_blocks - lost)) * settings_.block_size);
}

int Scheduler::admit(const Waiting& next) {
  const CacheNeeds& needs = parts_.needs;
  const workload::Request& request = parts_.requests[next.request];
  const Cache::Prefix prefix = needs.prefix_of(request);
  const int length = request.input + next.generated;
  const int seat = seats_.acquire();
  seats_[seat] = {.request = next.request,
                  .generated = next.generated,
                  .length = length,
                  // The last token must run again, for its logits.
                  .computed = std::min(length - 1, tokens_found(next)),
                  .serial = serial_++,
                  .last_token = next.last_token};
  parts_.cache.pin(prefix);
  parts_.cache.take(needs.own_bytes(request, sets_aside_ ? needs.longest(request) : length));
  ++running_;
  return seat;
}

void Scheduler::vacate(int seat) {
  const CacheNeeds& needs = parts_.needs;
  const Seat& own = seats_[seat];
  const workload::Request& request = request_of(own);
  const std::int64_t tokens = own.is_decoding ? own.offset + clock_ : own.length;
  parts_.cache.give_back(needs.own_bytes(request, sets_aside_ ? needs.longest(request) : tokens));
  parts_.cache.unpin(needs.prefix_of(request));
  if (own.is_decoding) stop_decoding(seat);
  if (own.is_running) --running_;
  seats_.release(seat);
}

void Scheduler::forget(int request) {
  --load_requests_;
  load_tokens_ -= parts_.requests[request].input;
}

void Scheduler::release(int seat) {
  forget(seats_[seat].request);
  vacate(seat);
}

std::vector<int> Scheduler::drop_all() {
  std::vector<int> requests;
  for (std::deque<Waiting>* queue : {&waiting_, &incoming_}) {
    for (const Waiting& each : std::exchange(*queue, {}))
      forget(requests.emplace_back(each.request));
  }
  std::vector<int> seats = std::exchange(landed_, {});
  for (const int seat : std::exchange(prefilling_, {})) seats.push_back(seat);
  for (const auto& [serial, seat] : by_age_) seats.push_back(seat);
  for (const int seat : seats) {
    requests.push_back(seats_[seat].request);
    release(seat);
  }
  return requests;
}

std::optional<Scheduler::Seated> Scheduler::seat_incoming() {
  // Those that were preempted come first.
  if (incoming_.empty() || !waiting_.empty() || !has_room_for(incoming_.front()))
    return std::nullopt;
  const Seated seated{incoming_.front().request, admit(incoming_.front())};
  incoming_.pop_front();
  return seated;
}

double Scheduler::bytes_lacking(int seat) const {
  const workload::CacheSizes& sizes = parts_.needs.sizes();
  return sizes.bytes(seats_[seat].length) - sizes.growth() * seats_[seat].computed;
}

void Scheduler::compute(Seat& seat, int tokens) {
  const Cache::Prefix prefix = parts_.needs.prefix_of(request_of(seat));
  const auto whole_pieces = [&] {
    return std::min<std::size_t>(prefix.size(),
                                 seat.computed / std::max(1, parts_.needs.piece_tokens()));
  };
  const std::size_t before = whole_pieces();
  seat.computed += tokens;
  parts_.cache.fill(prefix.first(whole_pieces()).subspan(before));
}

void Scheduler::land(int seat, Time now) {
  Seat& own = seats_[seat];
  compute(own, own.length - own.computed);
  own.generated = 1;
  own.last_token = now;
  landed_.push_back(seat);
}

void Scheduler::start_decoding(int seat) {
  Seat& own = seats_[seat];
  own.is_decoding = true;
  newcomers_.push_back(seat);
  own.offset = own.length - clock_;
  own.end = clock_ + request_of(own).output - own.generated;
  by_end_.emplace(own.end, seat);
  by_age_.emplace(own.serial, seat);
  offsets_ += own.offset;
  ends_ += own.end;
  ++by_phase_[phase_of(own.offset)];
  parts_.journeys[own.request].behind_prompts -= behind_prompts_;
}

void Scheduler::stop_decoding(int seat) {
  const Seat& own = seats_[seat];
  std::erase(newcomers_, seat);
  by_end_.erase({own.end, seat});
  by_age_.erase({own.serial, seat});
  offsets_ -= own.offset;
  ends_ -= own.end;
  --by_phase_[phase_of(own.offset)];
  parts_.journeys[own.request].behind_prompts += behind_prompts_;
}

/// It loses its cache, heads the queue, and later computes its tokens again as a prompt.
void Scheduler::preempt_youngest(Time now) {
  const bool has_prompt = !prefilling_.empty();
  const int seat = has_prompt ? prefilling_.back() : by_age_.rbegin()->second;
  const Seat& own = seats_[seat];
  Journey& journey = parts_.journeys[own.request];
  ++journey.preemptions;
  Waiting again{.request = own.request,
                .generated = own.generated,
                .last_token = own.last_token,
                .had = own.computed,
                .safe_until = parts_.cache.taken() + parts_.cache.free().real()};
  if (has_prompt) {
    prefilling_.pop_back();
  } else {
    journey.preempted -= now;
    again.generated = request_of(own).output - static_cast<int>(own.end - clock_);
    again.had = static_cast<int>(own.offset + clock_);
    if (std::ranges::count(newcomers_, seat) == 0) again.last_token = last_decode_;
  }
  waiting_.push_front(again);
  vacate(seat);
  steps_since_preempting_ = 0;
}

bool Scheduler::plan_decodes(Time now) {
  if (by_end_.empty()) return false;
  owed_ += parts_.pool.tokens_gained;
  const int gain = static_cast<int>(owed_);
  owed_ -= gain;
  const auto growth = [&] {
    int blocks = 0;
    for (int token = 0; token < gain && !sets_aside_; ++token)
      blocks += by_phase_[phase_of(-clock_ - token)];
    return parts_.needs.block() * blocks;
  };
  const bool preempts = growth() > parts_.cache.free();
  while (preempts && growth() > parts_.cache.free()) preempt_youngest(now);
  parts_.cache.take(growth());
  clock_ += gain;
  steps_since_preempting_ += steps_since_preempting_ < std::numeric_limits<int>::max() ? 1 : 0;
  work_.decodes = decoding();
  work_.yields_tokens = decoding() > 0;
  work_.context = offsets_ + decoding() * clock_;
  return preempts;
}

void Scheduler::add_chunk(int seat, int& budget) {
  Seat& own = seats_[seat];
  const int tokens = std::min(budget, own.length - own.computed);
  work_.chunks.push_back({tokens, own.computed});
  work_.prompt_tokens += tokens;
  compute(own, tokens);
  work_.yields_tokens = work_.yields_tokens || own.computed == own.length;
  budget -= tokens;
}

void Scheduler::plan_prompts(Time now, Time heard, bool admits) {
  int budget = settings_.max_tokens - work_.decodes * step_tokens_;
  if (!prefilling_.empty() && budget > 0) add_chunk(prefilling_.front(), budget);
  while (admits && budget > 0 && !waiting_.empty() && waiting_.front().since <= heard) {
    const Waiting next = waiting_.front();
    const workload::Request& request = parts_.requests[next.request];
    // What was preempted may have outgrown a step.
    const bool stays_whole = !settings_.chunked_prefill && next.generated == 0;
    if (stays_whole && request.input - tokens_found(next) > budget) break;
    if (!has_room_for(next)) break;
    waiting_.pop_front();
    const int seat = prefilling_.emplace_back(admit(next));
    if (Journey& journey = parts_.journeys[next.request]; journey.preemptions == 0) {
      journey.scheduled = now;
      journey.reused_tokens = seats_[seat].computed;
    }
    add_chunk(seat, budget);
  }
}

int Scheduler::tokens_on_offer(Time heard) const {
  int tokens = prefilling_.empty() ? 0 : settings_.max_tokens;
  int seats = most_running_ - running_;
  for (const Waiting& next : waiting_) {
    if (next.since > heard || seats-- == 0 || tokens >= settings_.max_tokens) break;
    tokens += parts_.requests[next.request].input + next.generated;
  }
  return tokens;
}

bool Scheduler::plan(Time now, Time heard, bool admits) {
  for (const int seat : landed_) start_decoding(seat);
  landed_.clear();
  work_.decodes = work_.prompt_tokens = 0;
  work_.context = 0;
  work_.yields_tokens = false;
  work_.chunks.clear();
  if (settings_.mixed_steps) {
    const bool preempted = plan_decodes(now);
    plan_prompts(now, heard, admits && !preempted);
  } else {
    plan_prompts(now, heard, admits);
    if (work_.chunks.empty()) plan_decodes(now);
  }
  return work_.decodes > 0 || !work_.chunks.empty();
}

/// A prompt's last chunk yields a token.
void Scheduler::end_prompt(int seat, Time now, Outcome& outcome) {
  Seat& own = seats_[seat];
  Journey& journey = parts_.journeys[own.request];
  if (own.generated++ == 0) {
    journey.prefilled = journey.transfer_began = journey.landed = now;
    outcome.prefilled.push_back({own.request, seat});
  } else {
    journey.preempted += now;
    parts_.token_gaps.add(now - own.last_token, 1);
  }
  own.last_token = now;
  if (own.generated == request_of(own).output) {
    outcome.ended.push_back(own.request);
    release(seat);
  } else if (parts_.pool.role == PoolRole::prefill) {
    own.is_running = false;
    --running_;
  } else {
    start_decoding(seat);
  }
}

void Scheduler::finish(Time now, Time with_prompts, Outcome& outcome) {
  behind_prompts_ += with_prompts;
  if (work_.decodes > 0) {
    for (const int seat : newcomers_) parts_.token_gaps.add(now - seats_[seat].last_token, 1);
    if (const int others = work_.decodes - static_cast<int>(newcomers_.size()); others > 0)
      parts_.token_gaps.add(now - last_decode_, others);
    newcomers_.clear();
    last_decode_ = now;
  }
  while (!by_end_.empty() && by_end_.begin()->first <= clock_) {
    const int seat = by_end_.begin()->second;
    outcome.ended.push_back(seats_[seat].request);
    release(seat);
  }
  while (!prefilling_.empty() &&
         seats_[prefilling_.front()].computed == seats_[prefilling_.front()].length) {
    end_prompt(prefilling_.front(), now, outcome);
    prefilling_.pop_front();
  }
}

}  // namespace weft::simulation
