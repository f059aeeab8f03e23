// How the streams of a Replay meet in transfers.

#include <algorithm>
#include <utility>

#include "backends/replay/replay.hpp"
#include "backends/replay/transfer_text.hpp"

namespace weft::backends {

/// Operations match by their place in program order, never by the order in which they arrive.
std::uint32_t Replay::take_turn(const StreamState& stream, int site) {
  const RankState& rank = state_.ranks[stream.rank];
  return stream.counters[rank.code->recording_stream.size() + rank.bindings[site].queue]++;
}

void Replay::post(StreamId id, const Instruction& instruction) {
  StreamState& stream = state_.streams[id];
  const int meeting = state_.ranks[stream.rank].bindings[instruction.index].meeting;
  const int found = meeting < 0 ? open_rendezvous(meeting, 1)
                                : find_rendezvous(meeting, take_turn(stream, instruction.index));
  const bool agrees = join(found, id, instruction);
  Rendezvous& rendezvous = state_.rendezvous[found];
  const Party& party = state_.parties[rendezvous.first_party];
  if (!agrees && mismatch_ < 0) mismatch_ = found;
  if (agrees && --rendezvous.missing == 0 && meeting >= 0) dequeue(found);

  if (agrees && rendezvous.delivered) {
    tell(stream, [&](ReplayObserver& observer) { observer.on_late_receive(party, found); });
    release(found);
    return;
  }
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
  state_.rendezvous[id] = {.meeting = meeting, .missing = parties};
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
  Rendezvous& rendezvous = state_.rendezvous[id];
  rendezvous.started = true;
  rendezvous.start = now_;
  state_.for_each_party(id, [this](const Party& party) {
    if (!party.instruction->buffered) --state_.streams[party.stream].unmatched;
    press(party, 1);
  });
  for (ReplayObserver* observer : transfer_observers_) observer->on_transfer_started(id);
  if (rendezvous.transfer < 0) {
    engine_.schedule(end_of_measured(rendezvous), *this, {.subject = ~id});
  } else if (const Time turn = reserve_buffers(rendezvous); turn > now_) {
    rendezvous.queued = turn - now_;
    engine_.schedule(turn, *this, {.subject = ~id});
  } else {
    hand_to_network(id);
  }
}

/// Transfers on the same connections pass through their buffers one after another. Returns when
/// this one's turn comes.
Time Replay::reserve_buffers(const Rendezvous& rendezvous) {
  const Time busy = state_.wiring.traffic.transfers[rendezvous.transfer].buffers_busy;
  if (busy == Time()) return now_;
  Time& free = buffers_free_[state_.wiring.meetings[rendezvous.meeting].connections];
  free = std::max(free, now_) + busy;
  return free - busy;
}

void Replay::hand_to_network(int id) {
  const TransferId transfer = state_.rendezvous[id].transfer;
  changes_ ? changes_->start(transfer, id) : network_->start(transfer, id, {});
}

void Replay::on_delivered(int token, LinkId binding) {
  if (changes_ && state_.rendezvous[token].transfer >= 0) changes_->on_delivered(token);
  if (token == mismatch_) return;
  tick();
  Rendezvous& rendezvous = state_.rendezvous[token];
  state_.for_each_party(token,
                        [this](const Party& party) { prefetch(state_.streams[party.stream]); });
  state_.for_each_party(token, [this](const Party& party) { prefetch_around(party.stream); });
  rendezvous.delivered = true;
  rendezvous.binding = binding;
  for (ReplayObserver* observer : transfer_observers_) observer->on_transfer_delivered(token, now_);
  state_.for_each_party(token, [&](const Party& party) {
    StreamState& stream = state_.streams[party.stream];
    press(party, -1);
    if (!party.instruction->buffered && --stream.unfinished == 0) ready_.push_back(party.stream);
  });
  if (rendezvous.missing == 0) release(token);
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
