// How the streams of a Replay meet in transfers.

#include <algorithm>
#include <utility>

#include "backends/replay/replay.hpp"
#include "backends/replay/transfer_text.hpp"

namespace weft::backends {

/// Operations match by their place in program order, never by the order in which they arrive.
std::uint32_t& Replay::turns_taken(const StreamState& stream, int site) {
  const RankState& rank = state_.ranks[stream.rank];
  return stream.counters[rank.code->recording_stream.size() + rank.bindings[site].queue];
}

void Replay::post(StreamId id, const Instruction& instruction) {
  StreamState& stream = state_.streams[id];
  const RankState& rank = state_.ranks[stream.rank];
  const int meeting = rank.bindings[instruction.index].meeting;
  const std::uint32_t turn = meeting < 0 ? 0 : turns_taken(stream, instruction.index)++;
  const bool is_only = meeting < 0 || rank.leads;
  const int found = is_only ? open_rendezvous(meeting, 1) : find_rendezvous(meeting, turn);
  if (rank.leads) ahead_->locksteps[rank.squad].in_flight = found;
  const bool agrees = join(found, id, instruction);
  Rendezvous& rendezvous = state_.rendezvous[found];
  const Party& party = state_.parties[rendezvous.first_party];
  if (!agrees && mismatch_ < 0) mismatch_ = found;
  if (agrees && --rendezvous.missing == 0 && !is_only) dequeue(found);

  if (agrees && rendezvous.delivered) {
    tell(stream, [&](ReplayObserver& observer) { observer.on_late_receive(party, found); });
    release(found);
    return;
  }
  if (rank.squad != Squads::none && squad_of(rendezvous) == Squads::none)
    ahead_->clocks.hold(rank.squad);
  if (!instruction.buffered) {
    stream.current = &instruction;
    ++stream.unfinished;
    if (!rendezvous.started) ++stream.unmatched;
  }
  if (rendezvous.started) {
    press(party, 1);
  } else if (agrees && (rendezvous.missing == 0 || instruction.buffered)) {
    start_transfer(found);
  }
}

int Replay::open_rendezvous(int meeting, int parties) {
  const int id = state_.rendezvous.acquire();
  Rendezvous& rendezvous = state_.rendezvous[id];
  rendezvous = {.meeting = meeting, .missing = parties, .version = rendezvous.version};
  return id;
}

int Replay::find_rendezvous(int meeting, std::uint32_t turn) {
  ReplayState::Queue& queue = state_.queues[meeting];
  int before = queue.last;
  int after = -1;
  // A sender that runs ahead always goes last, and its receiver takes the first.
  if (before >= 0 && state_.rendezvous[before].turn >= turn) {
    before = -1;
    for (after = queue.first; state_.rendezvous[after].turn < turn;) {
      before = std::exchange(after, state_.rendezvous[after].next);
    }
    if (state_.rendezvous[after].turn == turn) return after;
  }
  const int id = open_rendezvous(meeting, state_.wiring.meetings[meeting].members.count);
  state_.rendezvous[id].turn = turn;
  state_.rendezvous[id].next = after;
  (before < 0 ? queue.first : state_.rendezvous[before].next) = id;
  if (after < 0) queue.last = id;
  return id;
}

void Replay::dequeue(int id) {
  ReplayState::Queue& queue = state_.queues[state_.rendezvous[id].meeting];
  int before = -1;
  for (int at = queue.first; at != id; at = state_.rendezvous[at].next) before = at;
  (before < 0 ? queue.first : state_.rendezvous[before].next) = state_.rendezvous[id].next;
  if (queue.last == id) queue.last = before;
}

/// Adds a party, and returns whether it asks for the same as those before it.
bool Replay::join(int id, StreamId stream, const Instruction& instruction) {
  const int party = state_.parties.acquire();
  Rendezvous& rendezvous = state_.rendezvous[id];
  const int earlier = std::exchange(rendezvous.first_party, party);
  state_.parties[party] = {stream, earlier, &instruction, now_};

  const TransferId transfer = state_.rank_of(stream).bindings[instruction.index].transfer;
  if (earlier < 0) ++state_.jobs[state_.rank_of(stream).job].unfinished;
  bool agrees = true;
  if (earlier >= 0 && state_.wiring.meetings[rendezvous.meeting].messages) {
    agrees =
        transfer_size(*instruction.op) == transfer_size(*state_.parties[earlier].instruction->op);
  } else if (earlier >= 0) {
    agrees = transfer == rendezvous.transfer;
  }
  if (agrees && transfer >= 0) rendezvous.transfer = transfer;
  rendezvous.measured = std::max(rendezvous.measured, instruction.duration);
  return agrees;
}

void Replay::start_transfer(int id) {
  single_out(id);
  Rendezvous& rendezvous = state_.rendezvous[id];
  rendezvous.started = true;
  rendezvous.start = now_;
  rendezvous.tally = state_.streams[state_.parties[rendezvous.first_party].stream].tally;
  state_.for_each_party(id, [this](const Party& party) {
    if (!party.instruction->buffered) --state_.streams[party.stream].unmatched;
    press(party, 1);
  });
  for (ReplayObserver* observer : transfer_observers_) observer->on_transfer_started(id);
  if (rendezvous.transfer < 0) {
    set_timer(id, end_of_measured(rendezvous));
  } else if (const Time turn = reserve_buffers(rendezvous); turn > now_) {
    rendezvous.queued = turn - now_;
    set_timer(id, turn);
  } else {
    hand_to_network(id);
  }
}

/// Transfers on the same connections pass through their buffers one after another. Returns when
/// this one's turn comes.
Time Replay::reserve_buffers(const Rendezvous& rendezvous) {
  if (rendezvous.meeting < 0) return now_;
  const Time busy = state_.wiring.traffic.transfers[rendezvous.transfer].buffers_busy;
  if (busy == Time()) return now_;
  Time& free = buffers_free_[state_.wiring.meetings[rendezvous.meeting].connections];
  free = std::max(free, now_) + busy;
  return free - busy;
}

void Replay::set_timer(int id, Time at) {
  Rendezvous& rendezvous = state_.rendezvous[id];
  schedule(squad_of(rendezvous), at, {~id, ++rendezvous.version});
}

/// A transfer without the network is over, or its wait for buffers or for the engine is.
void Replay::on_timer(Ticket ticket, Time at, int squad) {
  const int id = ~ticket.subject;
  const Rendezvous& rendezvous = state_.rendezvous[id];
  if (ticket.version != rendezvous.version) return;
  tick(at, squad);
  if (rendezvous.transfer < 0) return deliver(id, no_link);
  if (!rendezvous.lone) {
    single_out(id);
    return hand_to_network(id);
  }
  ahead_->lone.end(rendezvous.meeting, rendezvous.transfer);
  deliver(id, ahead_->lone.alone(rendezvous.transfer).binding);
}

void Replay::hand_to_network(int id) {
  if (ahead_ && run_alone(id)) return;
  const TransferId transfer = state_.rendezvous[id].transfer;
  changes_ ? changes_->start(transfer, id) : network_->start(transfer, id, {});
}

/// Returns false if the network is to have it now.
bool Replay::run_alone(int id) {
  const auto hold_squad = [this](Rendezvous& own) {
    if (!std::exchange(own.holds_squad, true)) ahead_->clocks.hold(squad_of(own));
  };
  LoneTransfers& lone = ahead_->lone;
  Rendezvous& rendezvous = state_.rendezvous[id];
  const bool is_own = squad_of(rendezvous) != Squads::none;
  rendezvous.lone = is_own && lone.is_quiet(rendezvous.meeting);
  if (is_own && !rendezvous.lone) {
    hold_squad(rendezvous);
    if (now_ > engine_.now()) {
      set_timer(id, now_);
      return true;
    }
  }
  lone.enter(rendezvous.meeting, [&](const LoneTransfers::Running& running) {
    Rendezvous& disturbed = state_.rendezvous[running.token];
    disturbed.lone = false;
    ++disturbed.version;
    hold_squad(disturbed);
    network_->start(running.transfer, running.token, lone.cut_short(running, now_));
  });
  if (!rendezvous.lone) return false;
  lone.begin(rendezvous.meeting, {id, rendezvous.transfer, now_});
  set_timer(id, now_ + lone.alone(rendezvous.transfer).time);
  return true;
}

void Replay::on_delivered(int token, LinkId binding) {
  if (changes_) changes_->on_delivered(token);
  tick(engine_.now());
  state_.for_each_party(token,
                        [this](const Party& party) { prefetch(state_.streams[party.stream]); });
  state_.for_each_party(token, [this](const Party& party) { prefetch_around(party.stream); });
  deliver(token, binding);
}

void Replay::deliver(int id, LinkId binding) {
  single_out(id);
  Rendezvous& rendezvous = state_.rendezvous[id];
  if (ahead_ && rendezvous.transfer >= 0) ahead_->lone.leave(rendezvous.meeting);
  if (id == mismatch_) return;
  rendezvous.delivered = true;
  rendezvous.binding = binding;
  if (paths_) paths_->add_transfer(rendezvous, now_);
  for (ReplayObserver* observer : transfer_observers_) observer->on_transfer_delivered(id, now_);
  if (rendezvous.holds_squad) ahead_->clocks.release(squad_of(rendezvous));
  const bool is_outside = squad_of(rendezvous) == Squads::none;
  state_.for_each_party(id, [&](const Party& party) {
    StreamState& stream = state_.streams[party.stream];
    const int squad = state_.ranks[stream.rank].squad;
    if (is_outside && squad != Squads::none) ahead_->clocks.release(squad);
    press(party, -1);
    if (party.instruction->buffered) {
      if (paths_) paths_->reach(state_.ranks[stream.rank].job, rendezvous.tally, now_);
    } else if (--stream.unfinished == 0) {
      stream.tally = rendezvous.tally;
      wake(party.stream);
    }
  });
  if (!is_outside) regroup(id);
  if (rendezvous.missing == 0) release(id);
  drain();
}

void Replay::release(int id) {
  finish_part_of_job(state_.parties[state_.rendezvous[id].first_party].stream);
  for (int party = state_.rendezvous[id].first_party; party >= 0;) {
    state_.parties.release(std::exchange(party, state_.parties[party].next));
  }
  state_.rendezvous.release(id);
}

}  // namespace weft::backends
