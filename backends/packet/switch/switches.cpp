// How packets are queued and sent.

#include "backends/packet/switch/switches.hpp"

#include <algorithm>
#include <utility>

#include "core/prefetch.hpp"

namespace weft::backends {
namespace {

constexpr int long_queue_packets = 16;
/// After so many full packets' worth of control, one of data goes. The headers of a large incast
/// could otherwise take a whole link.
constexpr int control_before_data = 3;

Time sending_time(std::int32_t size, double picoseconds_per_byte) {
  constexpr Time tick = Time::from_picoseconds(1);
  return std::max(tick, tick.scaled(size * picoseconds_per_byte));
}

}  // namespace

Switches::Switches(Engine& engine, const PacketFabric& fabric, Endpoints& endpoints,
                   PacketMeter& meter, bool replies_cross_fabric)
    : engine_(engine),
      fabric_(fabric),
      spec_(fabric.spec),
      endpoints_(endpoints),
      meter_(meter),
      classes_(fabric.traffic_classes),
      replies_cross_fabric_(replies_cross_fabric),
      stamps_(spec_.reads(Signal::telemetry)),
      ports_(fabric.links.size()),
      queues_(ports_.size() * classes_),
      lanes_(queues_.size() * spec_.lanes) {
  for (int id = 0; Lane & lane : lanes_) {
    lane.link = id / (classes_ * spec_.lanes);
    lane.onward = std::min(id++ % spec_.lanes + 1, spec_.lanes - 1);
  }
  for (LinkId id = 0; id < std::ssize(ports_); ++id) {
    refit(id);
    if (!fabric.ports[id].shares) continue;
    ports_[id].sharing = spec_.lossless() ? fabric.links[id].to : fabric.links[id].from;
    shared_.resize(std::max<std::size_t>(shared_.size(), ports_[id].sharing + 1));
  }
  for (const auto& lossy : fabric.losses) ports_[lossy.first].loss_changes = Time();
}

void Switches::refit(LinkId id) {
  const topology::Link& link = fabric_.links[id];
  if (link.kind != topology::LinkKind::network || link.capacity == Rate()) return;
  Port& port = ports_[id];
  port.latency = link.latency;
  port.picoseconds_per_byte = 1e12 / link.capacity.bytes_per_second();
  const auto conveyors_for = [&](Bytes packet) -> Conveyors {
    const auto size = static_cast<std::int32_t>(packet.count());
    const Time sending = sending_time(size, port.picoseconds_per_byte);
    return {size, sending, engine_.conveyor_for(*this, sending),
            engine_.conveyor_for(*this, sending + link.latency)};
  };
  port.usual = {conveyors_for(spec_.packet()), conveyors_for(control_packet)};
  const PortSpec& built = fabric_.ports[id];
  const Rate healthy = std::max(link.capacity, built.rate * link.cables);
  double scale = link.cables;
  if (spec_.shallow_queues && !spec_.lossless())
    scale *= std::clamp(spec_.shortest_queue() / built.buffer, link.capacity / healthy, 1.0);
  port.buffer = built.buffer.scaled(scale).count();
  // The headroom suits the healthy rate, to which a link may return while its buffer is full.
  port.pause_above =
      std::min(port.pause_above, port.buffer - spec_.headroom(healthy, link.latency).count());
  PortCounts& counts = meter_.port(id);
  counts.buffer = built.shares ? spec_.shared_buffer.value_or(0_B) : Bytes(port.buffer);
  counts.marks_from = built.ecn.min.scaled(scale);
  if (!spec_.marks()) return;
  port.mark_from = counts.marks_from.count();
  port.mark_all_above = built.ecn.max.scaled(scale).count();
}

void Switches::purge() {
  purged_ = true;
  for (int id = 0; id < std::ssize(lanes_); ++id) {
    Lane& lane = lanes_[id];
    const int traffic_class = id / spec_.lanes % classes_;
    for (Fifo queue = std::exchange(lane.queue, {}); !queue.empty();) {
      const int slot = queue.pop(slots_);
      if (endpoints_.wants(slots_[slot].packet)) {
        lane.queue.push(slots_, slot);
        continue;
      }
      count_queued(lane.link, traffic_class, -slots_[slot].packet.size);
      discard(slot);
    }
  }
  for (LinkId link = 0; link < std::ssize(ports_); ++link) forget_idle_stops(link);
}

/// Frees the buffer that a packet holds in a switch.
void Switches::discard(int slot) {
  discharge(slots_[slot].lane, slots_[slot].packet.size);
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
      return serve(lanes_[ticket.subject].link);
  }
}

void Switches::expect(std::span<const Ticket> tickets) {
  for (const Ticket ticket : tickets) {
    if (static_cast<Event>(ticket.version) == Event::arrival) prefetch(slots_[ticket.subject]);
  }
}

int Switches::new_slot() {
  const int slot = slots_.acquire();
  if (stamps_) {
    telemetry_.resize(slots_.size());
    telemetry_[slot].clear();
  }
  return slot;
}

void Switches::hand_over(const Packet& packet, Time delay) {
  const int slot = new_slot();
  slots_[slot].packet = packet;
  schedule(engine_.now() + delay, Event::arrival, slot);
}

void Switches::deliver(int slot) {
  Packet packet = slots_[slot].packet;  // a copy, as the slots move if the endpoints send
  const std::optional<Time> back =
      endpoints_.receive(packet, stamps_ ? std::span(telemetry_[slot]) : std::span<HopRecord>());
  if (!back) return slots_.release(slot);
  Packet& reply = slots_[slot].packet = packet;
  if (replies_cross_fabric_) return enqueue_control(slot, step_back(reply));
  schedule(engine_.now() + *back, Event::arrival, slot);
}

void Switches::arrive(int slot) {
  Packet& packet = slots_[slot].packet;
  if (packet.fork == arrived) return deliver(slot);
  if (!packet.is_control()) charge(slots_[slot].lane, packet.size);
  if (purged_ && !endpoints_.wants(packet)) return discard(slot);
  if (packet.fork == returning) return enqueue_control(slot, step_back(packet));
  const LinkId link = choose_exit(packet).link;
  if (packet.is_control()) return enqueue_control(slot, link);
  enqueue(slot, link);
}

void Switches::enqueue(int slot, LinkId link) {
  const Packet& packet = slots_[slot].packet;
  const int lane =
      queue_of(link, packet.traffic_class) * spec_.lanes + lanes_[slots_[slot].lane].onward;
  PortCounts& counts = meter_.port(link);
  if (counts.queue > spec_.packet() * long_queue_packets)
    endpoints_.on_held_up(packet, link, counts.queue);
  if (!spec_.lossless() && is_full(link, packet)) return overflow(slot, link, lane);

  lanes_[lane].queue.push(slots_, slot);
  count_queued(link, packet.traffic_class, packet.size);
  serve(link);
  if (counts.queue > counts.recent_queue) {
    counts.recent_queue = counts.queue;
    counts.peak_queue = std::max(counts.peak_queue, counts.queue);
  }
}

/// Control packets have a queue of their own, which flow control does not stop.
void Switches::enqueue_control(int slot, LinkId link) {
  Port& port = ports_[link];
  const std::int32_t size = slots_[slot].packet.size;
  if (!spec_.lossless() && port.control_bytes + size > 2 * port.buffer) {
    ++meter_.port(link).drops;
    return slots_.release(slot);
  }
  port.control.push(slots_, slot);
  port.control_bytes += size;
  serve(link);
}

void Switches::count_queued(LinkId link, int traffic_class, std::int64_t change) {
  queues_[queue_of(link, traffic_class)].bytes += change;
  meter_.port(link).queue += Bytes(change);
  if (ports_[link].sharing != none && !spec_.lossless()) shared_[ports_[link].sharing] += change;
}

void Switches::wake(LinkId link, Time at) {
  if (at >= ports_[link].alarm) return;
  ports_[link].alarm = at;
  for (const Conveyors& usual : ports_[link].usual) {
    if (at - engine_.now() == usual.sending)
      return engine_.schedule(usual.sent, {link, static_cast<std::uint32_t>(Event::wake)});
  }
  schedule(at, Event::wake, link);
}

/// Control goes first, and then the highest class that can.
void Switches::serve(LinkId link) {
  const Port& port = ports_[link];
  if (port.free_at > engine_.now()) return wake(link, port.free_at);
  bool has_sent = !port.control.empty() &&
                  port.control_run < control_before_data * spec_.packet().count() &&
                  serve_control(link);
  for (int traffic_class = classes_ - 1; !has_sent && traffic_class >= 0; --traffic_class)
    has_sent = serve_class(link, traffic_class);
  if (!has_sent && !serve_control(link)) return forget_idle_stops(link);
  if (has_work(link)) wake(link, port.free_at);
}

bool Switches::serve_control(LinkId link) {
  Port& port = ports_[link];
  if (port.control.empty()) return false;
  const int slot = port.control.pop(slots_);
  port.control_bytes -= slots_[slot].packet.size;
  port.control_run += slots_[slot].packet.size;
  transmit(slot, link, none);
  return true;
}

/// The lanes and the endpoints take turns, a packet each.
bool Switches::serve_class(LinkId link, int traffic_class) {
  const int queue = queue_of(link, traffic_class);
  int& next = queues_[queue].turn;
  for (int tries = 0; tries <= spec_.lanes; ++tries) {
    const int turn = std::exchange(next, next == spec_.lanes ? 0 : next + 1);
    const bool own = turn == spec_.lanes;
    const int lane = queue * spec_.lanes + (own ? 0 : turn);
    if (own ? !endpoints_.has_packet(link, traffic_class) : lanes_[lane].queue.empty()) continue;
    if (!may_send(lane)) continue;

    ports_[link].control_run = 0;
    const int slot = own ? new_slot() : lanes_[lane].queue.pop(slots_);
    Packet& packet = slots_[slot].packet;
    if (own) {
      endpoints_.take_packet(link, traffic_class, packet);
      transmit(slot, link, lane);
    } else {
      const int came_by = slots_[slot].lane;
      count_queued(link, traffic_class, -packet.size);
      on_leaving(slot, link);
      transmit(slot, link, lane);
      discharge(came_by, packet.size);
    }
    return true;
  }
  return false;
}

bool Switches::has_work(LinkId link) const {
  if (meter_.port(link).queue > Bytes() || !ports_[link].control.empty()) return true;
  for (int traffic_class = 0; traffic_class < classes_; ++traffic_class) {
    if (endpoints_.has_packet(link, traffic_class)) return true;
  }
  return false;
}

void Switches::transmit(int slot, LinkId link, int lane) {
  Port& port = ports_[link];
  Packet& packet = slots_[slot].packet;
  slots_[slot].lane = lane;
  const Conveyors& usual = packet.size == port.usual[0].size ? port.usual[0] : port.usual[1];
  const bool is_usual = packet.size == usual.size;
  port.free_at = engine_.now() +
                 (is_usual ? usual.sending : sending_time(packet.size, port.picoseconds_per_byte));
  meter_.add_hop(link, Bytes(packet.size), !packet.is_control(),
                 slots_.in_use() + credits_.in_use());
  if ((port.loss > 0 || port.loss_changes <= engine_.now()) && is_lost(link))
    return slots_.release(slot);

  // Whoever a packet is for takes it at once, so on its last link it needs no buffer.
  if (spec_.flow_control == FlowControl::credits && lane != none && packet.fork != arrived)
    lanes_[lane].buffered += packet.size;
  if (is_usual)
    return engine_.schedule(usual.arriving, {slot, static_cast<std::uint32_t>(Event::arrival)});
  schedule(port.free_at + port.latency, Event::arrival, slot);
}

}  // namespace weft::backends
