#include "backends/replay/changes.hpp"

#include <map>
#include <utility>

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
  ++unfinished_;
  run_or_hold({transfer, token, {}});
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
  next_change_ = clock_.next(states_.faults(), since_);
  if (next_change_ != Time::never()) engine_.schedule(next_change_, *this, {});

  const std::vector<Network::Unfinished> withdrawn = move_to(states_.at(since_));
  for (const Network::Unfinished& each : std::exchange(held_, {})) run_or_hold(each);
  for (const auto& [id, token, left] : withdrawn) run_or_hold({original(id), token, left});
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
  std::vector<Network::Unfinished> withdrawn = network_.withdraw([&](TransferId id, int phase) {
    if (states_.crosses(id, phase, changed)) return true;
    if (!improved || id == original(id)) return false;
    // It may have been steered away from a link that is now better.
    const TransferId fresh = states_.plan(state, original(id));
    return fresh != FabricStates::no_route && !states_.same_routes(id, fresh);
  });
  network_.set_capacities(changes);
  return withdrawn;
}

void FabricChanges::run_or_hold(const Network::Unfinished& transfer) {
  const TransferId plan = states_.plan(*state_, transfer.transfer);
  if (plan != FabricStates::no_route) return network_.start(plan, transfer.token, transfer.left);
  FabricStates::State& best = states_.at_best(since_);
  if (states_.plan(best, transfer.transfer) == FabricStates::no_route)
    states_.refuse(best, transfer.transfer);
  if (next_change_ == Time::never()) states_.refuse(*state_, transfer.transfer);
  held_.push_back(transfer);
}

}  // namespace weft::backends
