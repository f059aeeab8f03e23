#include "backends/network/fluid_network.hpp"

#include <algorithm>

#include "core/errors.hpp"

namespace weft::backends {

FluidNetwork::FluidNetwork(const NetworkParts& parts)
    : parts_(parts), batches_{{&parts.traffic, 0}}, carried_(parts.traffic.transfers.size()) {}

TransferId FluidNetwork::add(const Traffic& traffic) {
  ensure(traffic.capacities.size() == parts_.traffic.capacities.size(), "a network has one fabric");
  batches_.push_back({&traffic, static_cast<TransferId>(carried_.size())});
  carried_.resize(carried_.size() + traffic.transfers.size());
  return batches_.back().first;
}

void FluidNetwork::start(TransferId transfer, int token, const Portion& portion) {
  const auto batch = std::prev(std::ranges::upper_bound(batches_, transfer, {}, &Batch::first));
  const std::span<const Traffic::Phase> phases = batch->traffic->phases_of(transfer - batch->first);
  carried_[transfer] += portion.bytes;
  const int run = runs_.acquire();
  runs_[run] = {.transfer = transfer,
                .token = token,
                .phase = phases.data(),
                .end_phase = phases.data() + phases.size(),
                .portion = portion,
                .binding = no_link,
                .batch = static_cast<int>(batch - batches_.begin()),
                .version = runs_[run].version};
  begin_phase(run);
}

void FluidNetwork::begin_phase(int run) {
  runs_[run].moving = false;
  runs_[run].phase_began = parts_.engine.now();
  const Time delay = phase_of(run).delay.scaled(runs_[run].portion.delay);
  parts_.engine.schedule(parts_.engine.now() + delay, *this, {~run, runs_[run].version});
}

void FluidNetwork::on_event(Ticket ticket) {
  if (ticket.subject >= 0) {
    on_fluid_event(ticket);
    return;
  }
  const int run = ~ticket.subject;  // its phase's delay is over
  if (ticket.version != runs_[run].version) return;
  runs_[run].phase_began = parts_.engine.now();
  runs_[run].moving = true;
  if (phase_of(run).bytes > 0) {
    move_fluids(run, phase_of(run).bytes * runs_[run].portion.bytes);
  } else {
    finish_phase(run, no_link);
  }
}

void FluidNetwork::finish_phase(int run, LinkId binding) {
  const Time now = parts_.engine.now();
  Run& state = runs_[run];
  if (now - state.phase_began > state.longest_phase) {
    state.longest_phase = now - state.phase_began;
    state.binding = binding;
  }
  if (++state.phase < state.end_phase) {
    begin_phase(run);
    return;
  }
  runs_.release(run);
  parts_.client.on_delivered(state.token, state.binding);
}

std::vector<Network::Unfinished> FluidNetwork::withdraw(
    const std::function<bool(TransferId)>& chosen) {
  Leftovers left;
  for (int id = 0; id < runs_.size(); ++id) {
    if (runs_[id].phase != runs_[id].end_phase && chosen(runs_[id].transfer)) left[id] = 0;
  }
  if (left.empty()) return {};
  drop_fluids(left);

  std::vector<Unfinished> unfinished;
  for (const auto& [id, bytes] : left) {
    Run& run = runs_[id];
    unfinished.push_back({run.transfer, run.token, left_of(run, bytes)});
    carried_[run.transfer] -= unfinished.back().left.bytes;
    run.phase = run.end_phase;
    ++run.version;
    runs_.release(id);
  }
  return unfinished;
}

/// The bytes of different phases count by the time that they take.
Network::Portion FluidNetwork::left_of(const Run& run, double bytes_left) const {
  Portion whole{0, 0};
  Portion rest{0, 0};
  const Batch& batch = batches_[run.batch];
  for (const Traffic::Phase& phase : batch.traffic->phases_of(run.transfer - batch.first)) {
    const double rate = phase.alone.rate.bytes_per_second();
    whole.bytes += phase.bytes / rate;
    whole.delay += phase.delay.seconds();
    if (&phase == run.phase && run.moving) {
      rest.bytes += bytes_left / rate;
    } else if (&phase >= run.phase) {
      rest.bytes += phase.bytes * run.portion.bytes / rate;
      rest.delay += phase.delay.seconds() * run.portion.delay;
    }
  }
  if (!run.moving) rest.delay -= (parts_.engine.now() - run.phase_began).seconds();
  return {whole.bytes > 0 ? rest.bytes / whole.bytes : run.portion.bytes,
          whole.delay > 0 ? std::max(0.0, rest.delay / whole.delay) : 0};
}

void FluidNetwork::for_each_carried(const CarriedVisitor& visit) const {
  for (const auto& [traffic, first] : batches_) {
    for (TransferId id = 0; id < std::ssize(traffic->transfers); ++id) {
      if (carried_[first + id] > 0) visit({first + id, *traffic, id, carried_[first + id]});
    }
  }
}

}  // namespace weft::backends
