#include "backends/packet/queue_pairs.hpp"

#include <algorithm>
#include <utility>

#include "collectives/plan/protocol.hpp"
#include "core/hash.hpp"

namespace weft::backends {
namespace {

/// A host that the network holds up goes on filling its buffer, and the NIC can catch up by so
/// much. A raw flow has no library to size one, so it gets the usual.
Bytes backlog_of(const Path& path) {
  return path.buffer > Bytes() ? path.buffer : collectives::default_buffer.simple;
}

/// After more timeouts in a row a real NIC gives up. Ours then sends only the packet that is
/// missing, which those behind it could otherwise crowd out of a queue for ever.
constexpr int retries = 7;

/// The bits of `n` mirrored behind the point. Any 2^k in a row fall one into each 2^-k of the unit
/// interval, so that packets take parallel links in turn.
float van_der_corput(std::uint32_t n) {
  n = (n & 0x55555555U) << 1 | (n >> 1 & 0x55555555U);
  n = (n & 0x33333333U) << 2 | (n >> 2 & 0x33333333U);
  n = (n & 0x0f0f0f0fU) << 4 | (n >> 4 & 0x0f0f0f0fU);
  return static_cast<float>(__builtin_bswap32(n) >> 8) * 0x1p-24F;
}

bool branches(const Forwarding& forwarding, ForkId fork) {
  for (; fork != arrived; fork = forwarding.exits(fork).front().onward) {
    if (forwarding.exits(fork).size() > 1) return true;
  }
  return false;
}

}  // namespace

QueuePairs::QueuePairs(Engine& engine, const PacketFabric& fabric, PacketMeter& meter)
    : engine_(engine),
      fabric_(fabric),
      spec_(fabric.spec),
      meter_(meter),
      switches_(engine, fabric, *this, meter),
      acknowledges_(!spec_.lossless() ||
                    (spec_.scheme != nullptr && spec_.scheme->hears_every_packet)),
      lines_(fabric.links.size()) {}

int QueuePairs::open(const Path& path, std::span<const Bytes> ends, Poster& poster, int tag) {
  const int id = pairs_.acquire();
  QueuePair& pair = pairs_[id];
  pair = {.path = path,
          .ends = ends,
          .poster = &poster,
          .tag = tag,
          .generation = pair.generation + 1,
          .opened = engine_.now(),
          .spray = van_der_corput(static_cast<std::uint32_t>(hash_of(fabric_.seed, ++opened_))),
          .timer_set = pair.timer_set,
          .reorders = branches(fabric_.forwarding, path.onward)};
  if (spec_.scheme != nullptr) {
    pair.control = spec_.make_control({.now = engine_.now(),
                                       .line_rate = fabric_.links[path.first_link].capacity,
                                       .round_trip = path.latency + path.wire,
                                       .packet = spec_.packet()});
  }
  return id;
}

void QueuePairs::close(int id) {
  QueuePair& pair = pairs_[id];
  if (pair.in_line) leave_line(id);
  pair.poster = nullptr;
  pair.control.reset();
  pair.alarm = pair.deadline = Time::never();
  pairs_.release(id);
}

void QueuePairs::schedule(Time at, Event event, int subject) {
  engine_.schedule(at, *this, {subject, static_cast<std::uint32_t>(event)});
}

void QueuePairs::on_event(Ticket ticket) {
  switch (static_cast<Event>(ticket.version)) {
    case Event::due:
      if (pairs_[ticket.subject].alarm != engine_.now()) return;
      pairs_[ticket.subject].alarm = Time::never();
      return retry(ticket.subject);
    case Event::timeout:
      return check_deadline(ticket.subject);
    case Event::feedback:
      acknowledgements_.release(ticket.subject);
      return hear(Acknowledgement(acknowledgements_[ticket.subject]));
    case Event::freed:
      acknowledgements_.release(ticket.subject);
      return hear_of_free_slots(Acknowledgement(acknowledgements_[ticket.subject]));
  }
}

bool QueuePairs::wants(const Packet& packet) const {
  const QueuePair& pair = pairs_[packet.queue_pair];
  return pair.poster != nullptr && pair.generation == packet.generation;
}

QueuePairs::QueuePair* QueuePairs::owner_of(const Packet& packet) {
  return wants(packet) ? &pairs_[packet.queue_pair] : nullptr;
}

// Sending.

void QueuePairs::post(int id, Bytes posted) {
  QueuePair& pair = pairs_[id];
  // Time spent waiting for data cannot be made up, as a rule.
  if (pair.furthest == pair.posted)
    pair.fed = std::max(pair.fed, pair.path.catches_up ? pair.opened : engine_.now());
  const bool was_idle = pair.next == pair.posted;
  pair.posted = posted.count();
  if (was_idle) retry(id);
}

std::int64_t QueuePairs::next_size(const QueuePair& pair) const {
  return std::min(spec_.packet().count(), pair.ends[pair.message].count() - pair.next);
}

/// Joins its link's line if its next packet may go by `horizon`, and otherwise waits until it may.
bool QueuePairs::line_up(int id, Time horizon) {
  QueuePair& pair = pairs_[id];
  if (pair.in_line || pair.next >= pair.posted) return false;
  if (pair.timeouts > retries && pair.next > pair.acknowledged) return false;
  if (pair.path.buffer > Bytes() && Bytes(pair.next - pair.freed) >= pair.path.buffer) return false;
  Time due = pair.next < pair.furthest ? Time() : pair.fed;
  if (pair.control) {
    const Allowance allowance = pair.control->allowance(engine_.now());
    const std::int64_t unacknowledged = pair.next - pair.acknowledged;
    if (unacknowledged > 0 && unacknowledged + next_size(pair) > allowance.window.count()) {
      meter_.note_throttled();
      return false;
    }
    if (allowance.rate < fabric_.links[pair.path.first_link].capacity) {
      meter_.note_throttled();
      due = std::max(due, pair.last_sent + transfer_time(pair.last_size, allowance.rate));
    }
  }
  if (due > horizon) {
    if (due < pair.alarm) schedule(pair.alarm = due, Event::due, id);
    return false;
  }
  Line& line = lines_[pair.path.first_link];
  (line.head == none ? line.head : pairs_[line.tail].behind) = id;
  line.tail = id;
  pair.behind = none;
  return pair.in_line = true;
}

void QueuePairs::leave_line(int id) {
  Line& line = lines_[pairs_[id].path.first_link];
  int ahead = none;
  for (int other = line.head; other != id; other = pairs_[other].behind) ahead = other;
  (ahead == none ? line.head : pairs_[ahead].behind) = pairs_[id].behind;
  if (line.tail == id) line.tail = ahead;
  pairs_[id].in_line = false;
}

void QueuePairs::retry(int id) {
  if (line_up(id, engine_.now())) switches_.offer(pairs_[id].path.first_link);
}

Packet QueuePairs::take_packet(LinkId link) {
  const int id = lines_[link].head;
  leave_line(id);
  QueuePair& pair = pairs_[id];
  const Time now = engine_.now();
  const Bytes size(next_size(pair));
  const float spray = pair.spray + van_der_corput(pair.packets++);
  const Packet packet{.offset = pair.next,
                      .size = static_cast<std::int32_t>(size.count()),
                      .queue_pair = id,
                      .generation = pair.generation,
                      .fork = pair.path.onward,
                      .spray = spray < 1 ? spray : spray - 1,
                      .sent = now};

  ++meter_.counts().sent;
  if (pair.next < pair.furthest) {
    ++meter_.counts().retransmissions;
  } else {
    const Time pace = pair.poster->pace();
    const double backlog = std::min(1.0, backlog_of(pair.path) / pair.ends.back());
    pair.fed =
        std::max(pair.fed, now - pace.scaled(backlog)) + pace.scaled(size / pair.ends.back());
  }
  pair.next += size.count();
  pair.furthest = std::max(pair.furthest, pair.next);
  if (pair.next == pair.ends[pair.message].count()) ++pair.message;
  pair.last_sent = now;
  pair.last_size = size;
  if (pair.control) pair.control->on_sent(now, size);
  if (!spec_.lossless() && pair.deadline == Time::never()) {
    pair.deadline = next_deadline(pair);
    if (!std::exchange(pair.timer_set, true)) schedule(pair.deadline, Event::timeout, id);
  }
  line_up(id, now + transfer_time(size, fabric_.links[link].capacity));
  return packet;
}

void QueuePairs::on_held_up(const Packet& packet, LinkId link, Bytes queue) {
  if (const QueuePair* pair = owner_of(packet)) pair->poster->on_held_up(link, queue);
}

// Receiving.

void QueuePairs::place(QueuePair& pair, const Packet& packet) {
  constexpr auto later = [](const Span& a, const Span& b) { return a.from > b.from; };
  if (packet.offset > pair.received) {
    pair.early.push_back({packet.offset, packet.offset + packet.size});
    std::ranges::push_heap(pair.early, later);
    return;
  }
  pair.received = std::max(pair.received, packet.offset + packet.size);
  while (!pair.early.empty() && pair.early.front().from <= pair.received) {
    pair.received = std::max(pair.received, pair.early.front().to);
    std::ranges::pop_heap(pair.early, later);
    pair.early.pop_back();
  }
}

void QueuePairs::receive(const Packet& packet) {
  QueuePair* pair = owner_of(packet);
  if (pair == nullptr) return;
  // On a single path a packet out of turn means a loss. It is thrown away, and reported once.
  const bool after_gap = packet.offset > pair->received && !pair->reorders;
  const std::int64_t before = pair->received;
  if (!after_gap) place(*pair, packet);
  const bool reports_gap = after_gap && !pair->gap_reported;
  pair->gap_reported = after_gap || (pair->gap_reported && pair->received == before);

  const Bytes received(pair->received);
  const bool complete = received == pair->ends.back();
  if (!complete && (acknowledges_ || packet.marked)) {
    const int id = acknowledgements_.acquire();
    acknowledgements_[id] = {packet, pair->received, reports_gap};
    schedule(engine_.now() + pair->path.wire, Event::feedback, id);
  }
  if (pair->received == before) return;
  free_slots(*pair, packet);
  meter_.counts().delivered += received - Bytes(before);
  Poster& poster = *pair->poster;
  const int tag = pair->tag;
  if (complete) {
    meter_.add_flow(engine_.now() - pair->opened);
    close(packet.queue_pair);
  }
  poster.on_received(tag, received);
}

/// The receiving library hands back its buffer a slot at a time, for as long as the sender needs
/// it.
void QueuePairs::free_slots(QueuePair& pair, const Packet& packet) {
  const Bytes buffer = pair.path.buffer;
  if (buffer == Bytes() || Bytes(pair.reported_free) + buffer >= pair.ends.back()) return;
  // A slot may end inside a packet. Rounding each up would leave room for only seven in a buffer.
  const std::int64_t slot = std::max<std::int64_t>(1, buffer.count() / collectives::buffer_slots);
  if (pair.received - pair.reported_free < slot) return;
  pair.reported_free = pair.received / slot * slot;
  const int id = acknowledgements_.acquire();
  acknowledgements_[id] = {packet, pair.reported_free};
  schedule(engine_.now() + pair.path.wire, Event::freed, id);
}

// Acknowledgements and losses.

void QueuePairs::hear_of_free_slots(const Acknowledgement& news) {
  QueuePair* pair = owner_of(news.packet);
  if (pair == nullptr) return;
  const bool was_full = Bytes(pair->next - pair->freed) >= pair->path.buffer;
  pair->freed = news.received;
  if (was_full) retry(news.packet.queue_pair);
}

void QueuePairs::hear(const Acknowledgement& acknowledgement) {
  QueuePair* pair = owner_of(acknowledgement.packet);
  if (pair == nullptr) return;
  const int id = acknowledgement.packet.queue_pair;
  const Time now = engine_.now();
  const Bytes fresh(acknowledgement.received - pair->acknowledged);
  pair->acknowledged = acknowledgement.received;
  if (pair->control) {
    pair->control->on_feedback(
        {now, now - acknowledgement.packet.sent, fresh, acknowledgement.packet.marked});
  }
  if (pair->next < pair->acknowledged) {  // it went back for what has arrived after all
    if (pair->in_line) leave_line(id);
    seek(*pair, pair->acknowledged);
  }
  if (fresh > Bytes() && !spec_.lossless()) {
    pair->timeouts = 0;
    pair->deadline = pair->acknowledged < pair->next ? next_deadline(*pair) : Time::never();
  }
  if (acknowledgement.gap) return go_back(id);
  retry(id);
}

Time QueuePairs::next_deadline(const QueuePair& pair) const {
  return engine_.now() + spec_.timeout_over(pair.path.latency + pair.path.wire);
}

/// A queue pair has one timer event at most, which moves on if its deadline has.
void QueuePairs::check_deadline(int id) {
  QueuePair& pair = pairs_[id];
  pair.timer_set = pair.deadline > engine_.now() && pair.deadline != Time::never();
  if (pair.timer_set) return schedule(pair.deadline, Event::timeout, id);
  if (pair.deadline == Time::never()) return;
  ++pair.timeouts;
  ++meter_.counts().timeouts;
  go_back(id);
}

void QueuePairs::go_back(int id) {
  QueuePair& pair = pairs_[id];
  seek(pair, pair.acknowledged);
  pair.deadline = Time::never();
  if (pair.control) pair.control->on_loss(engine_.now());
  retry(id);
}

void QueuePairs::seek(QueuePair& pair, std::int64_t offset) {
  pair.next = offset;
  pair.message = std::ranges::upper_bound(pair.ends, Bytes(offset)) - pair.ends.begin();
}

}  // namespace weft::backends
