// How a switch keeps its neighbours from overrunning its buffers: by credits, or by pauses.

#include <algorithm>

#include "backends/packet/switches.hpp"
#include "core/errors.hpp"

namespace weft::backends {

/// If not, the link is woken when that may have changed.
bool Switches::may_send(int lane) {
  Lane& state = lanes_[lane];
  if (spec_.flow_control != FlowControl::credits) return !state.stopped;

  // Credits cost no events: they are collected when they are needed.
  while (state.credits.head != none && slots_[state.credits.head].packet.sent <= engine_.now()) {
    const int credit = pop(state.credits);
    state.buffered -= slots_[credit].packet.size;
    slots_.release(credit);
  }
  set_stopped(lane, state.buffered + spec_.packet().count() > ports_[link_of(lane)].buffer);
  if (state.stopped && state.credits.head != none) {
    wake(link_of(lane), slots_[state.credits.head].packet.sent);
  }
  return !state.stopped;
}

/// A packet has come into a switch.
void Switches::charge(const Slot& slot) {
  if (spec_.flow_control != FlowControl::pfc) return;
  Lane& lane = lanes_[slot.lane];
  const Port& port = ports_[link_of(slot.lane)];
  lane.buffered += slot.packet.size;
  ensure(lane.buffered <= port.buffer + spec_.packet().count(),
         "headroom holds what is on its way");
  if (lane.pause_sent || lane.buffered <= port.pause_above) return;
  lane.pause_sent = true;
  schedule(engine_.now() + port.latency, Event::pause, slot.lane);
}

/// A packet has left a switch.
void Switches::discharge(const Slot& slot) {
  Lane& lane = lanes_[slot.lane];
  const Port& port = ports_[link_of(slot.lane)];
  const Time heard = engine_.now() + port.latency;
  if (spec_.flow_control == FlowControl::credits) {
    const int credit = slots_.acquire();
    slots_[credit].packet = {.size = slot.packet.size, .sent = heard};
    push(lane.credits, credit);
    if (lane.stopped) wake(link_of(slot.lane), heard);
  } else if (spec_.flow_control == FlowControl::pfc) {
    lane.buffered -= slot.packet.size;
    // Two packets lower, or each packet that came and went would send a frame.
    if (!lane.pause_sent || lane.buffered > port.pause_above - 2 * spec_.packet().count()) return;
    lane.pause_sent = false;
    schedule(heard, Event::resume, slot.lane);
  }
}

void Switches::set_stopped(int lane, bool stopped) {
  Lane& state = lanes_[lane];
  if (state.stopped == stopped) return;
  state.stopped = stopped;
  PacketMeter::Port& counts = meter_.port(link_of(lane));
  counts.stopped_lanes += stopped ? 1 : -1;
  if (stopped) {
    state.stopped_at = engine_.now();
    ++counts.pauses;
  } else {
    counts.paused += engine_.now() - state.stopped_at;
  }
}

std::vector<LinkId> Switches::find_deadlock() const {
  // A lane waits for any in whose queue a packet stands that is charged to it.
  std::vector<int> waits_for(lanes_.size(), none);
  int start = none;
  for (int lane = 0; lane < std::ssize(lanes_); ++lane) {
    for (int slot = lanes_[lane].queue.head; slot != none; slot = slots_[slot].next) {
      waits_for[slots_[slot].lane] = start = lane;
    }
  }
  if (start == none) return {};

  std::vector<bool> seen(lanes_.size());
  for (; !seen[start]; start = waits_for[start]) {
    ensure(waits_for[start] != none, "a queue stands still only behind a full buffer");
    seen[start] = true;
  }
  std::vector<LinkId> cycle{link_of(start)};
  for (int lane = waits_for[start]; lane != start; lane = waits_for[lane]) {
    cycle.push_back(link_of(lane));
  }
  std::ranges::rotate(cycle, std::ranges::min_element(cycle));
  return cycle;
}

}  // namespace weft::backends
