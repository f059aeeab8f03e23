// What happens to a Replay from outside its programs: jobs start, and GPUs change speed.

#include <algorithm>

#include "backends/replay/replay.hpp"
#include "core/errors.hpp"
#include "topology/fault_times.hpp"

namespace weft::backends {

void Replay::Calendar::on_event(Ticket ticket) {
  if (ticket.subject < 0 && !replay_.has_kernels_left(~ticket.subject)) return;
  replay_.tick(replay_.engine_.now());
  if (ticket.subject >= 0) {
    replay_.start_job(ticket.subject, -1);
  } else {
    replay_.follow_faults(~ticket.subject);
  }
  replay_.drain();
}

/// One that ends at this very moment has got through.
bool Replay::has_kernels_left(int rank) const {
  StreamId id = state_.ranks[rank].first_computing;
  while (id >= 0 && state_.streams[id].finish <= engine_.now())
    id = state_.streams[id].next_computing;
  return id >= 0;
}

/// Brings the speed of a rank that has kernels to run up to date.
void Replay::follow_faults(int rank) {
  RankState& own = state_.ranks[rank];
  GpuHealth& health = health_[own.faults];
  if (now_ < health.next_change) return;
  const topology::Faults faults = state_.wiring.faults_of(rank);
  health.next_change = health.clock.next(faults, now_);
  if (health.next_change != Time::never())
    engine_.schedule(health.next_change, calendar_, {.subject = ~rank});
  if (!is_dead(rank, now_)) {
    own.speed = topology::speed_under(faults, topology::in_force(faults, now_));
    retime(own);
    return;
  }
  health.dead_until = health.next_change;
  for (StreamId id = own.first_computing; id >= 0; id = state_.streams[id].next_computing) {
    Time& finish = state_.streams[id].finish;
    if (finish > now_) finish += health.dead_until - now_;
  }
}

/// For a rank that is needed at that time. Throws if it will never be alive again.
bool Replay::is_dead(int rank, Time at) const {
  const topology::Faults faults = state_.wiring.faults_of(rank);
  if (topology::speed_under(faults, topology::in_force(faults, at)) > 0) return false;
  if (topology::speed_under(faults, topology::at_best(faults, at)) > 0) return true;
  refuse_dead_(state_.wiring.ranks[rank].original, at);
  broken("a rank that is dead for good is refused");
}

/// A collective with a measured time knows nothing of links, but stops while a member is dead.
Time Replay::end_of_measured(const Rendezvous& rendezvous) const {
  const Wiring& wiring = state_.wiring;
  if (wiring.gpu_faults.empty()) return now_ + rendezvous.measured;
  std::vector<int> mortal;
  std::vector<topology::Fault> faults;
  for (const int rank : wiring.members_of(wiring.meetings[rendezvous.meeting])) {
    const topology::Faults own = wiring.faults_of(rank);
    if (std::ranges::count(own, 0.0, &topology::Fault::speed) == 0) continue;
    mortal.push_back(rank);
    faults.insert(faults.end(), own.begin(), own.end());
  }
  topology::FaultClock clock;
  Time at = now_;
  for (Time left = rendezvous.measured; left > Time();) {
    const Time next = clock.next(faults, at);
    if (std::ranges::none_of(mortal, [&](int rank) { return is_dead(rank, at); })) {
      if (left <= next - at) return at + left;
      left -= next - at;
    }
    at = next;
  }
  return at;
}

void Replay::fill_calendar() {
  const Wiring& wiring = state_.wiring;
  for (int job = 0; job < std::ssize(wiring.jobs); ++job) {
    if (wiring.jobs[job].after.empty()) release_job(job, -1);
  }
}

void Replay::release_job(int job, StreamId by) {
  Time start = state_.wiring.jobs[job].start;
  for (const int earlier : state_.wiring.jobs[job].after)
    start = std::max(start, state_.jobs[earlier].end);
  if (start > engine_.now()) {
    engine_.schedule(start, calendar_, {.subject = job});
  } else {
    start_job(job, by);
  }
}

void Replay::start_job(int job, StreamId by) {
  state_.jobs[job].start = now_;
  const int tally = paths_ ? paths_->begin_job(job, now_) : 0;
  for (StreamId id = 0; id < std::ssize(state_.streams); ++id) {
    if (state_.rank_of(id).job != job) continue;
    state_.streams[id].tally = tally;
    wake(id);
    if (by < 0) continue;
    tell(state_.streams[id], [&](ReplayObserver& observer) { observer.on_woken(id, by, now_); });
  }
}

void Replay::finish_part_of_job(StreamId last) {
  const int job = state_.rank_of(last).job;
  state_.jobs[job].end = std::max(state_.jobs[job].end, now_);
  if (--state_.jobs[job].unfinished > 0) return;
  ++jobs_done_;
  const auto done = [this](int other) { return state_.jobs[other].unfinished == 0; };
  for (int next = job + 1; next < std::ssize(state_.jobs); ++next) {
    const std::vector<int>& after = state_.wiring.jobs[next].after;
    if (std::ranges::count(after, job) > 0 && std::ranges::all_of(after, done))
      release_job(next, last);
  }
}

}  // namespace weft::backends
