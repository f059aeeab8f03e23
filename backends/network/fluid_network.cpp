#include "backends/network/fluid_network.hpp"

namespace weft {

void FluidNetwork::start(TransferId transfer, int token) {
  const Traffic::Range phases = parts_.traffic.transfers[transfer].phases;
  const int run = runs_.acquire();
  runs_[run] = {
      .token = token, .phase = phases.first, .end_phase = phases.end(), .binding = no_link};
  parts_.engine.schedule(parts_.engine.now() + phase_of(run).delay, *this, {.subject = ~run});
}

void FluidNetwork::on_event(Ticket ticket) {
  if (ticket.subject >= 0) {
    on_fluid_event(ticket);
    return;
  }
  const int run = ~ticket.subject;  // its phase's delay is over
  runs_[run].phase_began = parts_.engine.now();
  if (phase_of(run).bytes > 0) {
    move_fluids(run, phase_of(run));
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
    parts_.engine.schedule(now + phase_of(run).delay, *this, {.subject = ~run});
    return;
  }
  runs_.release(run);
  parts_.client.on_delivered(state.token, state.binding);
}

}  // namespace weft
