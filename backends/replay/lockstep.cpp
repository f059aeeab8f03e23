// How one rank of a squad runs for all, for as long as they are in the same state.

#include <algorithm>
#include <ranges>

#include "backends/replay/replay.hpp"

namespace weft::backends {
namespace {

bool is_timed(const StreamState& stream) {
  return stream.status == StreamState::Status::computing ||
         stream.status == StreamState::Status::delayed;
}

}  // namespace

/// Whether the ranks of a squad would stay in one state for as long as they only met each other.
bool Replay::may_keep_step(int squad, int leader) const {
  const Wiring& wiring = state_.wiring;
  const Squads& squads = ahead_->squads;
  const auto does_alike = [&](const Wiring::Binding& model, const Wiring::Binding& own) {
    if (own.queue != model.queue) return false;
    if (squads.of_meeting[model.meeting] == Squads::none || model.transfer < 0) return true;
    const auto is_twin = [&](int other) {
      return other != own.meeting &&
             wiring.meetings[other].family == wiring.meetings[own.meeting].family;
    };
    const Time time = ahead_->lone.alone(model.transfer).time;
    const Time busy = wiring.traffic.transfers[own.transfer].buffers_busy;
    return squads.of_meeting[own.meeting] == squad &&
           ahead_->lone.alone(own.transfer).time == time &&
           (busy == Time() || busy + 1_ns < time) &&
           (own.meeting != model.meeting || own.transfer == model.transfer) &&
           std::ranges::none_of(squads.neighbours_of(own.meeting), is_twin);
  };
  // Each break copies a rank's state, which must not be vast.
  constexpr std::size_t most_counters = 2048;
  const RankState& model = state_.ranks[leader];
  return wiring.jitter == 0 && model.streams() * model.code->counters() <= most_counters &&
         std::ranges::all_of(squads.members[squad], [&](int member) {
           const RankState& rank = state_.ranks[member];
           if (rank.code != model.code || rank.faults >= 0 || rank.observed) return false;
           for (int site = 0; site < std::ssize(rank.code->sites); ++site) {
             if (!does_alike(model.bindings[site], rank.bindings[site])) return false;
           }
           return true;
         });
}

void Replay::choose_leaders() {
  for (int squad = 0; const std::vector<int>& members : ahead_->squads.members) {
    const int leader = state_.ranks[clock_rank_].squad == squad ? clock_rank_ : members.front();
    Lockstep& lockstep = ahead_->locksteps.emplace_back();
    if (members.size() > 1 && may_keep_step(squad, leader)) {
      lockstep.leader = leader;
      lockstep.runs.resize(state_.ranks[leader].code->sites.size());
    }
    ++squad;
  }
}

/// Counters follow from the places in the program, so they need no comparing.
bool Replay::stands_as(const RankState& rank, const RankState& leader) const {
  if (rank.pressure != leader.pressure || rank.pressing_transfers != leader.pressing_transfers)
    return false;
  for (int index = 0; index < rank.streams(); ++index) {
    const StreamState& own = state_.streams[rank.stream(index)];
    const StreamState& model = state_.streams[leader.stream(index)];
    if (own.next != model.next || own.status != model.status ||
        own.unfinished != model.unfinished || own.unmatched != model.unmatched ||
        own.depth != model.depth || own.status == StreamState::Status::ahead ||
        (is_timed(own) && own.finish != model.finish))
      return false;
    if (own.unfinished > 0 && is_own(rank, *own.current)) return false;
    for (int depth = 0; depth < own.depth; ++depth) {
      if (state_.frame(own, depth) != state_.frame(model, depth)) return false;
    }
  }
  return true;
}

/// After one of a squad's own transfers. Its ranks are likeliest to be in step if it held them all.
void Replay::regroup(int delivered) {
  const Rendezvous& rendezvous = state_.rendezvous[delivered];
  const int squad = squad_of(rendezvous);
  Lockstep& lockstep = ahead_->locksteps[squad];
  const int leader = lockstep.leader;
  if (lockstep.in_flight == delivered) {
    lockstep.in_flight = -1;
    lockstep.misses = 0;
    ++lockstep.runs[state_.parties[rendezvous.first_party].instruction->index];
    return;
  }
  if (leader < 0) return;
  const std::vector<int>& members = ahead_->squads.members[squad];
  if (state_.wiring.meetings[rendezvous.meeting].members.count < std::ssize(members)) return;
  RankState& model = state_.ranks[leader];
  // Ranks that overlap their collectives with kernels may never fall into step, or stay there.
  constexpr unsigned always_tried = 16;
  if (++lockstep.misses > always_tried && lockstep.misses % always_tried != 0) return;
  const auto is_in_step = [&](int rank) { return stands_as(state_.ranks[rank], model); };
  if (!std::ranges::all_of(members | std::views::reverse, is_in_step)) return;
  model.leads = lockstep.is_kept = true;
  std::erase_if(ready_, [&](StreamId id) { return state_.streams[id].rank != leader; });
}

/// Gives a rank the leader's state, but for its counters.
void Replay::follow(RankState& rank, const RankState& leader) {
  const int shift = rank.main_stream - leader.main_stream;
  const auto own_of = [shift](StreamId id) { return id < 0 ? id : id + shift; };
  rank.first_computing = own_of(leader.first_computing);
  rank.pressing_transfers = leader.pressing_transfers;
  rank.pressure = leader.pressure;
  for (std::size_t event = 0; event < rank.code->recording_stream.size(); ++event) {
    rank.events[event] = leader.events[event];
    rank.events[event].first.stream = own_of(leader.events[event].first.stream);
  }
  for (int index = 0; index < rank.streams(); ++index) {
    const StreamId id = rank.stream(index);
    StreamState& stream = state_.streams[id];
    const StreamState& model = state_.streams[leader.stream(index)];
    StreamState copy = model;
    copy.counters = stream.counters;
    copy.rank = stream.rank;
    copy.version = stream.version;
    copy.first_frame = stream.first_frame;
    copy.partner = stream.partner;
    // An alarm from before it followed may still serve.
    copy.alarm = is_timed(stream) ? stream.alarm : Time::never();
    copy.next_computing = own_of(model.next_computing);
    copy.next_waiter.stream = own_of(model.next_waiter.stream);
    stream = copy;
    for (int depth = 0; depth < model.depth; ++depth)
      state_.frame(stream, depth) = state_.frame(model, depth);
    if (!is_timed(stream)) {
      ++stream.version;
    } else if (stream.alarm > stream.finish) {
      set_alarm(id);
    }
    if (stream.status == StreamState::Status::running) ready_.push_back(id);
  }
}

/// Makes a rank a party to its own copy of the transfer that the leader has in flight.
void Replay::follow_into(int leaders, const RankState& rank) {
  const Rendezvous model = state_.rendezvous[leaders];
  Party party;
  state_.for_each_party(leaders, [&party](const Party& each) { party = each; });
  const Wiring::Binding& binding = rank.bindings[party.instruction->index];
  int id = ahead_->lone.running_in(binding.meeting);
  if (id < 0) {
    id = open_rendezvous(binding.meeting, 0);
    Rendezvous& copy = state_.rendezvous[id];
    copy.transfer = binding.transfer;
    copy.started = copy.lone = true;
    copy.start = model.start;
    copy.tally = model.tally;
    buffers_free_[state_.wiring.meetings[copy.meeting].connections] =
        model.start + state_.wiring.traffic.transfers[copy.transfer].buffers_busy;
    ahead_->lone.enter(copy.meeting, [](const auto&) { broken("twins share no link"); });
    ahead_->lone.begin(copy.meeting, {id, copy.transfer, copy.start});
    set_timer(id, copy.start + ahead_->lone.alone(copy.transfer).time);
  }
  join(id, rank.stream(party.instruction->op->stream), *party.instruction);
}

/// Whether the leader's transfer can stand for those of the others.
bool Replay::may_post_for_all(const RankState& leader, const Instruction& transfer) const {
  const auto is_quiet = [&](int rank) {
    return ahead_->lone.is_quiet(state_.ranks[rank].bindings[transfer.index].meeting);
  };
  return is_own(leader, transfer) && leader.bindings[transfer.index].transfer >= 0 &&
         ahead_->locksteps[leader.squad].in_flight < 0 &&
         (!ahead_->clocks.is_held(leader.squad) ||
          std::ranges::all_of(ahead_->squads.members[leader.squad], is_quiet));
}

/// The others take up from before the instruction that a stream of the leader has just fetched.
void Replay::break_step_at(StreamId id) {
  --state_.streams[id].next;
  break_step(state_.rank_of(id).squad);
  ++state_.streams[id].next;
}

/// Before something happens to a transfer that is no squad's own.
void Replay::single_out(int rendezvous) {
  if (!ahead_ || squad_of(state_.rendezvous[rendezvous]) != Squads::none) return;
  for (int id = state_.rendezvous[rendezvous].first_party; id >= 0; id = state_.parties[id].next) {
    const int squad = state_.rank_of(state_.parties[id].stream).squad;
    if (squad != Squads::none && ahead_->locksteps[squad].is_kept) break_step(squad);
  }
}

void Replay::break_step(int squad) {
  Lockstep& lockstep = ahead_->locksteps[squad];
  RankState& leader = state_.ranks[lockstep.leader];
  const std::vector<int>& members = ahead_->squads.members[squad];
  leader.leads = lockstep.is_kept = false;
  for (const int rank : members) {
    if (rank == lockstep.leader) continue;
    follow(state_.ranks[rank], leader);
    if (lockstep.in_flight >= 0) follow_into(lockstep.in_flight, state_.ranks[rank]);
  }
  lockstep.in_flight = -1;

  const RankState& other = state_.ranks[members[members.front() == lockstep.leader ? 1 : 0]];
  for (int index = 0; index < leader.streams(); ++index) {
    const auto counters_of = [&](const RankState& rank) {
      return state_.streams[rank.stream(index)].counters;
    };
    for (std::size_t counter = 0; counter < leader.code->counters(); ++counter) {
      const std::uint32_t count = counters_of(leader)[counter];
      if (counters_of(other)[counter] == count) continue;
      for (const int rank : members) counters_of(state_.ranks[rank])[counter] = count;
    }
  }
}

/// Counts the transfers that a leader ran for other meetings than its own.
void Replay::credit_followers() {
  const Wiring& wiring = state_.wiring;
  for (int squad = 0; const Lockstep& lockstep : ahead_->locksteps) {
    for (int site = 0; site < std::ssize(lockstep.runs); ++site) {
      for (const int rank : ahead_->squads.members[squad]) {
        const Wiring::Binding& own = wiring.binding(rank, site);
        if (lockstep.runs[site] == 0 ||
            own.meeting == wiring.binding(lockstep.leader, site).meeting ||
            wiring.members_of(wiring.meetings[own.meeting]).front() != rank)
          continue;
        ahead_->lone.credit(own.transfer, lockstep.runs[site]);
        const LoneTransfers::Alone& alone = ahead_->lone.alone(own.transfer);
        for (ReplayObserver* observer : transfer_observers_) {
          observer->on_transfers_repeated({own.transfer, state_.ranks[rank].code->sites[site].op,
                                           lockstep.runs[site], alone.time, alone.binding});
        }
      }
    }
    ++squad;
  }
}

}  // namespace weft::backends
