#include "backends/network/fluid_network.hpp"

#include <algorithm>
#include <utility>

namespace weft::backends {

void FluidNetwork::start(TransferId transfer, int token, const Portion& portion) {
  const Traffic::Range phases = parts_.traffic.transfers[transfer].phases;
  carried_[transfer] += portion.bytes;
  const int run = runs_.acquire();
  runs_[run] = {.transfer = transfer,
                .token = token,
                .phase = phases.first,
                .end_phase = phases.end(),
                .portion = portion,
                .binding = no_link};
  begin_phase(run);
}

void FluidNetwork::begin_phase(int run) {
  runs_[run].moving = false;
  runs_[run].phase_began = parts_.engine.now();
  const Time delay = phase_of(run).delay.scaled(runs_[run].portion.delay);
  parts_.engine.schedule(parts_.engine.now() + delay, *this, {.subject = ~run});
}

void FluidNetwork::on_event(Ticket ticket) {
  if (stopped_) return;
  if (ticket.subject >= 0) {
    on_fluid_event(ticket);
    return;
  }
  const int run = ~ticket.subject;  // its phase's delay is over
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

std::vector<Network::Unfinished> FluidNetwork::stop() {
  if (std::exchange(stopped_, true)) return {};
  std::vector<double> left(runs_.size());
  drop_fluids(left);

  std::vector<Unfinished> unfinished;
  for (int id = 0; id < runs_.size(); ++id) {
    const Run& run = runs_[id];
    if (run.phase == run.end_phase) continue;
    unfinished.push_back({run.transfer, run.token, left_of(run, left[id])});
    carried_[run.transfer] -= unfinished.back().left.bytes;
  }
  return unfinished;
}

/// The bytes of different phases count by the time that they take.
Network::Portion FluidNetwork::left_of(const Run& run, double bytes_left) const {
  Portion whole{0, 0};
  Portion rest{0, 0};
  const Traffic::Range phases = parts_.traffic.transfers[run.transfer].phases;
  for (int index = phases.first; index < phases.end(); ++index) {
    const Traffic::Phase& phase = parts_.traffic.phases[index];
    const double rate = phase.alone.rate.bytes_per_second();
    whole.bytes += phase.bytes / rate;
    whole.delay += phase.delay.seconds();
    if (index == run.phase && run.moving) {
      rest.bytes += bytes_left / rate;
    } else if (index >= run.phase) {
      rest.bytes += phase.bytes * run.portion.bytes / rate;
      rest.delay += phase.delay.seconds() * run.portion.delay;
    }
  }
  if (!run.moving) rest.delay -= (parts_.engine.now() - run.phase_began).seconds();
  return {whole.bytes > 0 ? rest.bytes / whole.bytes : run.portion.bytes,
          whole.delay > 0 ? std::max(0.0, rest.delay / whole.delay) : 0};
}

void FluidNetwork::for_each_carried(const CarriedVisitor& visit) const {
  for (TransferId id = 0; id < std::ssize(carried_); ++id) {
    if (carried_[id] > 0) visit(parts_.traffic, id, carried_[id]);
  }
}

}  // namespace weft::backends
