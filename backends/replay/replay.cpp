// How streams advance. How they meet in transfers is in rendezvous.cpp.

#include "backends/replay/replay.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "backends/networks.hpp"
#include "core/hash.hpp"

namespace weft::backends {
namespace {

using Kind = Instruction::Kind;
using Status = StreamState::Status;

/// Counts wrap around, but two that are compared are never far apart.
bool has_reached(std::uint32_t count, std::uint32_t target) {
  return static_cast<std::int32_t>(count - target) >= 0;
}

double slowdown_of(const RankState& rank, const Instruction& kernels) {
  return (1 + kernels.factor * rank.pressure) / rank.speed;
}

}  // namespace

Replay::Replay(const Wiring& wiring, std::span<const Code> codes, const Squads* squads)
    : squads_(squads),
      state_(wiring, codes, squads != nullptr ? squads->of_rank : std::span<const int>()),
      draws_(wiring.jitter > 0 ? state_.streams.size() : 0),
      buffers_free_(wiring.meetings.size()) {}

void Replay::observe(ReplayObserver& observer) {
  const ReplayObserver::Interest interest = observer.interest();
  for (const int rank : interest.ranks) state_.ranks[rank].observed = true;
  if (!interest.ranks.empty()) stream_observers_.push_back(&observer);
  if (interest.transfers) transfer_observers_.push_back(&observer);
  if (!interest.clock) return;
  ensure(clock_observer_ == nullptr, "one observer follows the clock");
  clock_observer_ = &observer;
  clock_rank_ = *interest.clock;
}

Replay::Ahead::Ahead(Replay& replay, const Setting& setting)
    : squads(*replay.squads_),
      clocks(replay.engine_, replay, static_cast<int>(squads.members.size()), setting.until,
             setting.poll),
      lone(replay.state_.wiring, squads, setting.backend == Backend::flow) {}

Time Replay::run(const Setting& setting) {
  network_ =
      make_network(setting.backend, {engine_, state_.wiring.traffic, *this, setting.load_observer,
                                     setting.packet_meter, setting.batches_bursts});
  if (setting.changes) changes_.emplace(*setting.changes, engine_, *network_);
  if (squads_ != nullptr) {
    ahead_.emplace(*this, setting);
    choose_leaders();
  }
  health_.resize(state_.wiring.gpu_faults.size());
  refuse_dead_ = setting.refuse_dead;
  fill_calendar();
  drain();
  engine_.run(setting.poll, setting.until);
  tick(latest_);
  if (ahead_) credit_followers();
  return latest_;
}

void Replay::for_each_carried(const Network::CarriedVisitor& visit) const {
  network_->for_each_carried([&](Network::Carried carried) {
    if (changes_) carried.transfer = changes_->original(carried.transfer);
    visit(carried);
  });
  if (ahead_) ahead_->lone.for_each_carried(visit);
}

void Replay::on_event(Ticket ticket) {
  handle(ticket, engine_.now(), Squads::none);
}

void Replay::on_squad_event(int squad, Time at, Ticket ticket) {
  handle(ticket, at, squad);
}

inline void Replay::handle(Ticket ticket, Time at, int squad) {
  if (ticket.subject < 0) return on_timer(ticket, at, squad);
  const StreamId id = ticket.subject;
  StreamState& stream = state_.streams[id];
  if (ticket.version != stream.version) return;
  if (squad != Squads::none && ahead_->locksteps[squad].is_kept &&
      stream.rank != ahead_->locksteps[squad].leader) {
    stream.alarm = Time::never();
    return;
  }
  if (stream.finish > at) return set_alarm(id);  // it has slowed since
  tick(at, squad);
  if (stream.status == Status::computing) {
    StreamId* link = &state_.ranks[stream.rank].first_computing;
    while (*link != id) link = &state_.streams[*link].next_computing;
    *link = stream.next_computing;
  }
  if (stream.status == Status::ahead) {
    ahead_->clocks.release(squad);
  } else {
    if (paths_) paths_->add_work(stream, now_);
    tell(stream, [&](ReplayObserver& observer) { observer.on_work_done(id, now_); });
  }
  wake(id);
  drain();
}

void Replay::expect(std::span<const Ticket> tickets) {
  for (const Ticket ticket : tickets) prefetch(state_.streams[std::max(0, ticket.subject)]);
  for (const Ticket ticket : tickets) prefetch_around(std::max(0, ticket.subject));
}

void Replay::tick(Time at, int squad) {
  now_ = at;
  latest_ = std::max(latest_, at);
  if (at <= observed_until_ || clock_observer_ == nullptr) return;
  if (at > engine_.now() && squad != Squads::none && squad != state_.ranks[clock_rank_].squad)
    return;
  clock_observer_->on_interval(std::exchange(observed_until_, at), at);
}

// A list rather than recursion, since one stream can wake a chain of any length.
void Replay::drain() {
  // NOLINTNEXTLINE(modernize-loop-convert): it grows as it is read.
  for (std::size_t i = 0; i < ready_.size(); ++i) advance(ready_[i]);
  ready_.clear();
}

/// Runs a stream until it has to wait.
void Replay::advance(StreamId id) {
  StreamState& stream = state_.streams[id];
  const auto expected = stream.counters;
  const auto events = state_.ranks[stream.rank].events;
  while (true) {
    const Instruction& instruction = *stream.next++;
    switch (instruction.kind) {
      case Kind::kernels:
      case Kind::delay:
        if (start_work(id, instruction)) return;
        break;
      case Kind::transfer:
      case Kind::flow:
        if (ahead_ && must_wait(id, instruction)) return;
        post(id, instruction);
        if (instruction.batched || stream.unfinished == 0) break;
        stream.status = Status::transferring;
        return;
      case Kind::skip_transfer:
        turns_taken(stream, instruction.index) += instruction.count;
        break;
      case Kind::record:
        record(id, instruction.index);
        break;
      case Kind::expect_record:
        expected[instruction.index] += instruction.count;
        break;
      case Kind::wait:
        if (has_reached(events[instruction.index].records, expected[instruction.index])) break;
        wait({id, expected[instruction.index]}, events[instruction.index]);
        stream.current = &instruction;
        stream.status = Status::waiting;
        return;
      case Kind::call:
        call(id, instruction);
        break;
      case Kind::end_of_block:
        if (end_block(id)) break;
        end_stream(id);
        return;
    }
  }
}

void Replay::end_stream(StreamId id) {
  if (state_.rank_of(id).leads) break_step_at(id);
  state_.streams[id].status = Status::done;
  if (paths_) paths_->reach(state_.rank_of(id).job, state_.streams[id].tally, now_);
  if (++streams_done_ == state_.streams.size() && !changes_) network_->expect_no_more();
  finish_part_of_job(id);
}

/// Returns whether the work takes any time.
bool Replay::start_work(StreamId id, const Instruction& work) {
  StreamState& stream = state_.streams[id];
  stream.current = &work;
  stream.began = now_;
  if (work.duration == Time()) {
    tell(stream, [&](ReplayObserver& observer) { observer.on_work_done(id, now_); });
    return false;
  }
  stream.status = Status::delayed;
  Time duration = work.duration;
  if (work.kind == Kind::kernels) {
    RankState& rank = state_.ranks[stream.rank];
    if (rank.faults >= 0) follow_faults(stream.rank);
    stream.status = Status::computing;
    stream.slowdown = slowdown_of(rank, work);
    stream.next_computing = std::exchange(rank.first_computing, id);
    const double stretch = stream.slowdown * (draws_.empty() ? 1 : draw_jitter(id, work));
    if (stretch != 1) duration = duration.scaled(stretch);
    duration += alive_from(rank) - now_;
  }
  stream.finish = now_ + duration;
  set_alarm(id);
  return true;
}

/// A log-normal factor with a mean of one. Each kernel varies on its own, so a run of them varies
/// less. The draw depends on nothing that another stream does.
double Replay::draw_jitter(StreamId id, const Instruction& kernels) {
  const Wiring& wiring = state_.wiring;
  const topology::GpuId gpu = wiring.ranks[state_.streams[id].rank].gpu;
  const std::uint64_t bits = hash_of(wiring.seed, gpu, kernels.op->stream, draws_[id]++);
  const auto uniform = [](std::uint64_t half) {
    return (static_cast<std::uint32_t>(half) + 0.5) / 0x1p32;
  };
  const double normal = std::sqrt(-2 * std::log(uniform(bits))) *
                        std::cos(2 * std::numbers::pi * uniform(bits >> 32));
  const double deviation = wiring.jitter * kernels.spread / kernels.duration.seconds();
  const double variance = std::log1p(deviation * deviation);
  return std::exp(std::sqrt(variance) * normal - variance / 2);
}

void Replay::set_alarm(StreamId id) {
  StreamState& stream = state_.streams[id];
  stream.alarm = stream.finish;
  schedule(state_.ranks[stream.rank].squad, stream.alarm, {id, ++stream.version});
}

/// A squad may be ahead only in its own meetings. Before any other, the stream steps back and
/// waits.
bool Replay::must_wait(StreamId id, const Instruction& transfer) {
  StreamState& stream = state_.streams[id];
  const RankState& rank = state_.ranks[stream.rank];
  if (rank.leads && !may_post_for_all(rank, transfer)) break_step_at(id);
  if (now_ == engine_.now() || is_own(rank, transfer)) return false;
  ahead_->clocks.hold(rank.squad);
  --stream.next;
  stream.status = Status::ahead;
  stream.finish = now_;
  set_alarm(id);
  return true;
}

void Replay::wait(Waiter waiter, EventState& event) {
  Waiter* link = &event.first;
  while (link->stream >= 0 && !has_reached(link->count, waiter.count)) {
    link = &state_.streams[link->stream].next_waiter;
  }
  state_.streams[waiter.stream].next_waiter = std::exchange(*link, waiter);
}

void Replay::record(StreamId id, int event) {
  EventState& recorded = state_.rank_of(id).events[event];
  ++recorded.records;
  while (recorded.first.stream >= 0 && has_reached(recorded.records, recorded.first.count)) {
    const StreamId other = recorded.first.stream;
    StreamState& waiter = state_.streams[other];
    recorded.first = waiter.next_waiter;
    state_.streams[id].partner = other;
    waiter.partner = id;
    waiter.tally = state_.streams[id].tally;
    wake(other);
    tell(waiter, [&](ReplayObserver& observer) { observer.on_woken(other, id, now_); });
  }
}

void Replay::call(StreamId id, const Instruction& instruction) {
  StreamState& stream = state_.streams[id];
  ++stream.depth;
  state_.innermost_frame(stream) = {&instruction, instruction.passes};
  stream.next = &state_.ranks[stream.rank].code->instructions[instruction.index];
  tell(stream,
       [&](ReplayObserver& observer) { observer.on_pass_begun(id, *instruction.op, now_); });
}

/// Returns whether the stream has more to do.
bool Replay::end_block(StreamId id) {
  StreamState& stream = state_.streams[id];
  if (stream.depth == 0) return false;
  Frame& frame = state_.innermost_frame(stream);
  const workload::Op& repeat = *frame.call->op;
  tell(stream, [&](ReplayObserver& observer) { observer.on_pass_ended(id, repeat, now_); });
  if (--frame.passes_left > 0) {
    stream.next = &state_.ranks[stream.rank].code->instructions[frame.call->index];
    tell(stream, [&](ReplayObserver& observer) { observer.on_pass_begun(id, repeat, now_); });
  } else {
    stream.next = frame.call + 1;
    --stream.depth;
  }
  return true;
}

/// Adds or removes a transfer's pressure on its GPU.
void Replay::press(const Party& party, int sign) {
  const Instruction& transfer = *party.instruction;
  if (transfer.factor == 0 || transfer.buffered) return;
  RankState& rank = state_.ranks[state_.streams[party.stream].rank];
  rank.pressing_transfers += sign;
  rank.pressure = rank.pressing_transfers == 0 ? 0 : rank.pressure + sign * double{transfer.factor};
  retime(rank);
}

void Replay::retime(const RankState& rank) {
  for (StreamId id = rank.first_computing; id >= 0; id = state_.streams[id].next_computing) {
    StreamState& stream = state_.streams[id];
    const double slowdown = slowdown_of(rank, *stream.current);
    const Time from = alive_from(rank);
    if (slowdown == stream.slowdown || stream.finish <= from) continue;
    stream.finish = from + (stream.finish - from).scaled(slowdown / stream.slowdown);
    stream.slowdown = slowdown;
    if (stream.finish < stream.alarm) set_alarm(id);
  }
}

}  // namespace weft::backends
