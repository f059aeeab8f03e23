// What happens to a Replay from outside its programs: jobs start, and GPUs slow down.

#include <algorithm>

#include "backends/replay/replay.hpp"

namespace weft::backends {

void Replay::Calendar::on_event(Ticket ticket) {
  if (replay_.complete()) return;
  replay_.tick();
  if (ticket.subject >= 0) {
    replay_.start_job(ticket.subject, -1);
  } else {
    const Wiring::Slowdown& change = replay_.state_.wiring.slowdowns[~ticket.subject];
    RankState& rank = replay_.state_.ranks[change.rank];
    rank.speed *= change.factor;
    replay_.retime(rank);
  }
  replay_.drain();
}

void Replay::fill_calendar() {
  const Wiring& wiring = state_.wiring;
  for (int index = 0; index < std::ssize(wiring.slowdowns); ++index) {
    engine_.schedule(wiring.slowdowns[index].at, calendar_, {.subject = ~index});
  }
  for (int job = 0; job < std::ssize(wiring.jobs); ++job) {
    if (wiring.jobs[job].after.empty()) release_job(job, -1);
  }
}

void Replay::release_job(int job, StreamId by) {
  const Time start = state_.wiring.jobs[job].start;
  if (start > now_) {
    engine_.schedule(start, calendar_, {.subject = job});
  } else {
    start_job(job, by);
  }
}

void Replay::start_job(int job, StreamId by) {
  state_.jobs[job].start = now_;
  for (StreamId id = 0; id < std::ssize(state_.streams); ++id) {
    if (state_.rank_of(id).job != job) continue;
    ready_.push_back(id);
    if (by < 0) continue;
    tell(state_.streams[id], [&](ReplayObserver& observer) { observer.on_woken(id, by, now_); });
  }
}

void Replay::finish_part_of_job(StreamId last) {
  const int job = state_.rank_of(last).job;
  if (--state_.jobs[job].unfinished > 0) return;
  state_.jobs[job].end = now_;
  ++jobs_done_;
  const auto done = [this](int other) { return state_.jobs[other].unfinished == 0; };
  for (int next = job + 1; next < std::ssize(state_.jobs); ++next) {
    const std::vector<int>& after = state_.wiring.jobs[next].after;
    if (std::ranges::count(after, job) > 0 && std::ranges::all_of(after, done))
      release_job(next, last);
  }
}

}  // namespace weft::backends
