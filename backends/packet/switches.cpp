// How packets are routed, queued and sent.

#include "backends/packet/switches.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/hash.hpp"

namespace weft::backends {
namespace {

/// A packet keeps to its usual exit unless more than this many are waiting there.
constexpr int tolerated_packets = 4;
constexpr int long_queue_packets = 16;

}  // namespace

Switches::Switches(Engine& engine, const PacketFabric& fabric, Endpoints& endpoints,
                   PacketMeter& meter)
    : engine_(engine),
      fabric_(fabric),
      spec_(fabric.spec),
      endpoints_(endpoints),
      meter_(meter),
      ports_(fabric.links.size()),
      lanes_(fabric.links.size() * spec_.lanes) {
  for (LinkId id = 0; id < std::ssize(ports_); ++id) refit(id);
}

void Switches::refit(LinkId id) {
  const topology::Link& link = fabric_.links[id];
  if (link.kind != topology::LinkKind::network || link.capacity == Rate()) return;
  Port& port = ports_[id];
  port.latency = link.latency;
  port.picoseconds_per_byte = 1e12 / link.capacity.bytes_per_second();
  const PortSpec& built = fabric_.ports[id];
  port.buffer = built.buffer.count() * link.cables;
  // The headroom suits the healthy rate, to which a link may return while its buffer is full.
  const Bytes headroom =
      spec_.headroom(std::max(link.capacity, built.rate * link.cables), link.latency);
  port.pause_above = std::min(port.pause_above, port.buffer - headroom.count());
  meter_.port(id).buffer = Bytes(port.buffer);
  meter_.port(id).marks_from = built.ecn.min * link.cables;
}

void Switches::purge() {
  purged_ = true;
  for (int lane = 0; lane < std::ssize(lanes_); ++lane) {
    for (Fifo queue = std::exchange(lanes_[lane].queue, {}); queue.head != none;) {
      const int slot = pop(queue);
      if (endpoints_.wants(slots_[slot].packet)) {
        push(lanes_[lane].queue, slot);
        continue;
      }
      meter_.port(link_of(lane)).queue -= Bytes(slots_[slot].packet.size);
      discard(slot);
    }
    // Its credits may never be asked for again.
    if (spec_.flow_control == FlowControl::credits && lanes_[lane].queue.head == none &&
        !endpoints_.has_packet(link_of(lane))) {
      set_stopped(lane, false);
    }
  }
}

/// Frees the buffer that a packet holds in a switch.
void Switches::discard(int slot) {
  discharge(Slot(slots_[slot]));  // a copy, as a credit may move the slots
  slots_.release(slot);
}

void Switches::schedule(Time at, Event event, int subject) {
  engine_.schedule(at, *this, {subject, static_cast<std::uint32_t>(event)});
}

void Switches::on_event(Ticket ticket) {
  switch (static_cast<Event>(ticket.version)) {
    case Event::arrival:
      return arrive(ticket.subject);
    case Event::wake:
      if (ports_[ticket.subject].alarm != engine_.now()) return;
      ports_[ticket.subject].alarm = Time::never();
      return serve(ticket.subject);
    case Event::pause:
      return set_stopped(ticket.subject, true);
    case Event::resume:
      set_stopped(ticket.subject, false);
      return serve(link_of(ticket.subject));
  }
}

void Switches::push(Fifo& queue, int slot) {
  slots_[slot].next = none;
  (queue.head == none ? queue.head : slots_[queue.tail].next) = slot;
  queue.tail = slot;
}

int Switches::pop(Fifo& queue) {
  return std::exchange(queue.head, slots_[queue.head].next);
}

void Switches::arrive(int slot) {
  Packet& packet = slots_[slot].packet;
  if (packet.fork == arrived) {
    slots_.release(slot);
    endpoints_.receive(Packet(packet));  // a copy, as the slot may be used again at once
    return;
  }
  if (purged_ && !endpoints_.wants(packet)) {
    charge(slots_[slot]);
    return discard(slot);
  }
  const Forwarding::Exit& exit = choose_exit(packet);
  packet.fork = exit.onward;
  PacketMeter::Port& counts = meter_.port(exit.link);
  if (!spec_.lossless() && counts.queue.count() + packet.size > ports_[exit.link].buffer) {
    ++counts.drops;
    slots_.release(slot);
    return;
  }
  if (spec_.scheme != nullptr) mark(packet, exit.link);
  if (counts.queue > spec_.packet() * long_queue_packets) {
    endpoints_.on_held_up(packet, exit.link, counts.queue);
  }

  charge(slots_[slot]);
  const int lane = std::min(slots_[slot].lane % spec_.lanes + 1, spec_.lanes - 1);
  push(lanes_[exit.link * spec_.lanes + lane].queue, slot);
  counts.queue += Bytes(packet.size);
  serve(exit.link);
  if (counts.queue > counts.recent_queue) {
    counts.recent_queue = counts.queue;
    counts.peak_queue = std::max(counts.peak_queue, counts.queue);
  }
}

/// Packets take the exits in the route's shares, but go to the shortest queue if theirs is long.
const Forwarding::Exit& Switches::choose_exit(Packet& packet) {
  const std::span<const Forwarding::Exit> exits = fabric_.forwarding.exits(packet.fork);
  if (exits.size() == 1) return exits.front();

  const auto usual = std::ranges::upper_bound(exits.first(exits.size() - 1), packet.spray, {},
                                              &Forwarding::Exit::up_to);
  const std::size_t index = usual - exits.begin();
  const float from = index > 0 ? exits[index - 1].up_to : 0;
  // What is left of it decides the next fork, independently of this one.
  if (usual->up_to > from) packet.spray = (packet.spray - from) / (usual->up_to - from);
  if (meter_.port(usual->link).queue <= spec_.packet() * tolerated_packets) return *usual;

  const auto wait = [this](const Forwarding::Exit& exit) {
    return meter_.port(exit.link).queue.real() * ports_[exit.link].picoseconds_per_byte;
  };
  const Forwarding::Exit* best = &*usual;
  for (const auto part : {exits.subspan(index), exits.first(index)}) {
    for (const Forwarding::Exit& exit : part) {
      if (wait(exit) < wait(*best)) best = &exit;
    }
  }
  return *best;
}

void Switches::mark(Packet& packet, LinkId link) {
  const EcnSpec& ecn = fabric_.ports[link].ecn;
  PacketMeter::Port& counts = meter_.port(link);
  if (counts.queue <= ecn.min) return;  // as most are, which spares the division
  const Bytes each = counts.queue / fabric_.links[link].cables;
  if (each <= ecn.min) return;
  if (each <= ecn.max) {
    const double chance = ecn.probability * ((each - ecn.min) / (ecn.max - ecn.min));
    if (static_cast<double>(hash_of(fabric_.seed, ++draws_)) >= chance * 0x1p64) return;
  }
  packet.marked = true;
  ++counts.marks;
}

void Switches::wake(LinkId link, Time at) {
  if (at >= ports_[link].alarm) return;
  ports_[link].alarm = at;
  schedule(at, Event::wake, link);
}

/// The lanes and the endpoints take turns, a packet each.
void Switches::serve(LinkId link) {
  Port& port = ports_[link];
  if (port.free_at > engine_.now()) return wake(link, port.free_at);
  for (int tries = 0; tries <= spec_.lanes; ++tries) {
    const int turn = std::exchange(port.turn, port.turn == spec_.lanes ? 0 : port.turn + 1);
    const bool own = turn == spec_.lanes;
    const int lane = link * spec_.lanes + (own ? 0 : turn);
    if (own ? !endpoints_.has_packet(link) : lanes_[lane].queue.head == none) continue;
    if (!may_send(lane)) continue;

    if (own) {
      const int slot = slots_.acquire();
      slots_[slot].packet = endpoints_.take_packet(link);
      transmit(slot, link, lane);
    } else {
      const int slot = pop(lanes_[lane].queue);
      const Slot before = slots_[slot];
      meter_.port(link).queue -= Bytes(before.packet.size);
      transmit(slot, link, lane);
      discharge(before);
    }
    if (meter_.port(link).queue > Bytes() || endpoints_.has_packet(link)) wake(link, port.free_at);
    return;
  }
}

void Switches::transmit(int slot, LinkId link, int lane) {
  Port& port = ports_[link];
  const Packet& packet = slots_[slot].packet;
  slots_[slot].lane = lane;
  port.free_at = engine_.now() + Time::from_picoseconds(std::max<std::int64_t>(
                                     1, std::llround(packet.size * port.picoseconds_per_byte)));
  // Whoever a packet is for takes it at once, so on its last link it needs no buffer.
  if (spec_.flow_control == FlowControl::credits && packet.fork != arrived) {
    lanes_[lane].buffered += packet.size;
  }
  meter_.add_hop(link, Bytes(packet.size), slots_.size());
  schedule(port.free_at + port.latency, Event::arrival, slot);
}

}  // namespace weft::backends
