#include "backends/network/fluid_network.hpp"

#include <utility>

namespace weft {

void FluidNetwork::start(TransferId transfer, int token, double share) {
  const Traffic::Range phases = parts_.traffic.transfers[transfer].phases;
  carried_[transfer] += share;
  const int run = runs_.acquire();
  runs_[run] = {.transfer = transfer,
                .token = token,
                .phase = phases.first,
                .end_phase = phases.end(),
                .share = share,
                .binding = no_link};
  begin_phase(run);
}

void FluidNetwork::begin_phase(int run) {
  runs_[run].moving = false;
  const Time delay = phase_of(run).delay.scaled(runs_[run].share);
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
    move_fluids(run, phase_of(run).bytes * runs_[run].share);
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
    // Phases count by the time that their bytes take.
    double whole = 0;
    double rest = 0;
    const Traffic::Range phases = parts_.traffic.transfers[run.transfer].phases;
    for (int index = phases.first; index < phases.end(); ++index) {
      const Traffic::Phase& phase = parts_.traffic.phases[index];
      const double rate = phase.alone.rate.bytes_per_second();
      whole += phase.bytes / rate;
      if (index < run.phase) continue;
      rest += (index == run.phase && run.moving ? left[id] : phase.bytes * run.share) / rate;
    }
    unfinished.push_back({run.transfer, run.token, whole > 0 ? rest / whole : run.share});
    carried_[run.transfer] -= unfinished.back().share;
  }
  return unfinished;
}

void FluidNetwork::for_each_carried(const CarriedVisitor& visit) const {
  for (TransferId id = 0; id < std::ssize(carried_); ++id) {
    if (carried_[id] > 0) visit(parts_.traffic, id, carried_[id]);
  }
}

}  // namespace weft
