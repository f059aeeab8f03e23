#include "backends/replay/changes.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace weft::backends {

Time first_link_change(const topology::Cluster& cluster) {
  return topology::next_change(topology::faults_on_links(cluster.faults), Time());
}

FabricChanges::FabricChanges(const Subject& subject, Engine& engine, Network& network)
    : states_(subject, network),
      network_(network),
      engine_(engine),
      state_(&states_.at_best(Time())) {}

void FabricChanges::start(TransferId transfer, int token) {
  if (unfinished_ == 0) catch_up();
  clock_.expect(states_.faults(), engine_.now(), states_.time_alone(transfer));
  ++unfinished_;
  run_or_hold({transfer, token, {}});
}

void FabricChanges::on_delivered(int token) {
  --unfinished_;
  standstills_.erase(token);
}

// What ends at this very moment has got through.
void FabricChanges::on_event(Ticket /*ticket*/) {
  engine_.at_end_of_instant(*this);
}

void FabricChanges::on_end_of_instant() {
  if (unfinished_ > 0) catch_up();
}

void FabricChanges::catch_up() {
  if (engine_.now() < next_change_) return;
  since_ = engine_.now();
  next_change_ = next_change();
  if (next_change_ != Time::never()) engine_.schedule(next_change_, *this, {});

  black_holes_ = states_.black_holes(since_);
  std::vector<Network::Unfinished> withdrawn = move_to(states_.at(since_));
  if (!black_holes_.empty()) {
    std::ranges::move(
        network_.withdraw([this](TransferId id, int phase) { return is_swallowed(id, phase); }),
        std::back_inserter(withdrawn));
  }
  for (const Network::Unfinished& each : std::exchange(held_, {})) run_or_hold(each);
  for (const Network::Unfinished& each : withdrawn) {
    check_progress(each);
    run_or_hold({original(each.transfer), each.token, states_.left_for_another_plan(each)});
  }
}

Time FabricChanges::next_change() try {
  changes_held_ = std::ssize(held_) == unfinished_ ? changes_held_ + 1 : 0;
  return clock_.next(states_.faults(), since_);
} catch (const InputError& limit) {
  // A timetable that has gone round so often without joining them never will.
  constexpr int hopeless = 100'000;
  if (changes_held_ < hopeless) throw;
  throw InputError(fmt::format(
      "{}. None has left a way for the transfer that waits: a collective needs routes between all "
      "its pairs at the same time. For pairs that take turns, write sends or flows",
      limit.what()));
}

/// Packets that are discarded before they arrive, again and again, never deliver anything.
void FabricChanges::check_progress(const Network::Unfinished& withdrawn) {
  constexpr int most_in_vain = 1000;
  Standstill& last = standstills_[withdrawn.token];
  const Network::Shares& left = withdrawn.left.of_all;
  if (left.bytes != last.left.bytes || left.delay != last.left.delay) last = {left};
  if (++last.times <= most_in_vain) return;
  throw InputError(fmt::format(
      "cluster.faults: by {} a transfer has been interrupted {} times in a row before any of it "
      "arrived, which is the limit; faults repeat too quickly for it",
      to_string(engine_.now()), with_commas(most_in_vain)));
}

/// Gives the network its new capacities, and returns the transfers that this interrupts.
std::vector<Network::Unfinished> FabricChanges::move_to(FabricStates::State& state) {
  const FabricStates::State& before = *std::exchange(state_, &state);
  std::map<LinkId, Rate> either = state.worse;
  either.insert(before.worse.begin(), before.worse.end());
  std::vector<LinkCapacity> changes;
  bool improved = false;
  for (const auto& entry : either) {
    const Rate was = states_.capacity(before, entry.first);
    const Rate is = states_.capacity(state, entry.first);
    if (is != was) changes.push_back({entry.first, is});
    improved = improved || is > was;
  }
  if (changes.empty()) return {};

  std::vector<bool> changed(states_.links());
  for (const LinkCapacity& change : changes) changed[change.link] = true;
  std::vector<bool> worse_pcie(states_.links());
  for (const LinkId link : state.worse_pcie) worse_pcie[link] = true;
  std::vector<Network::Unfinished> withdrawn = network_.withdraw([&](TransferId id, int phase) {
    const bool is_wired = id == original(id);
    if (states_.crosses(id, phase, changed)) {
      // A link that only changes its rate interrupts nothing, unless the plan was made for a slower
      // one, or left it out, as that of packets does with a PCIe link that keeps up.
      if (!is_wired || states_.crosses(id, phase, worse_pcie)) return true;
      const TransferId fresh = states_.plan(state, id);
      return fresh == FabricStates::no_route || !states_.runs_like(id, fresh);
    }
    if (!improved || is_wired) return false;
    // It may have been steered away from a link that is now better.
    const TransferId fresh = states_.plan(state, original(id));
    return fresh != FabricStates::no_route && !states_.runs_like(id, fresh);
  });
  network_.set_capacities(changes);
  return withdrawn;
}

void FabricChanges::run_or_hold(const Network::Unfinished& transfer) {
  const TransferId plan = states_.plan(*state_, transfer.transfer);
  if (plan != FabricStates::no_route) {
    if (is_swallowed(plan, 0)) return held_.push_back(transfer);
    return network_.start(plan, transfer.token, transfer.left);
  }
  FabricStates::State& best = states_.at_best(since_);
  if (states_.plan(best, transfer.transfer) == FabricStates::no_route)
    states_.refuse(best, transfer.transfer);
  if (next_change_ == Time::never()) states_.refuse(*state_, transfer.transfer);
  held_.push_back(transfer);
}

}  // namespace weft::backends
