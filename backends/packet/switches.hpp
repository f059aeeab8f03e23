#pragma once

#include <cstdint>
#include <limits>
#include <vector>

#include "backends/network/network.hpp"
#include "backends/packet/meter.hpp"
#include "backends/packet/plan.hpp"
#include "core/pool.hpp"

namespace weft::backends {

struct Packet {
  /// Of its first byte, among those of its queue pair.
  std::int64_t offset = 0;
  std::int32_t size = 0;
  std::int32_t queue_pair = 0;
  /// Tells it from the packets of an earlier user of that queue pair.
  std::uint32_t generation = 0;
  ForkId fork = arrived;
  /// From 0 to 1: decides its exits unless they are busy.
  float spray = 0;
  bool marked = false;
  Time sent;
};

/// Where packets come from and go to.
class Endpoints {
 public:
  virtual ~Endpoints() = default;
  /// Whether a queue pair has a packet ready to set out on this link.
  [[nodiscard]] virtual bool has_packet(LinkId link) const = 0;
  virtual Packet take_packet(LinkId link) = 0;
  /// False once its queue pair has closed.
  [[nodiscard]] virtual bool wants(const Packet& packet) const = 0;
  virtual void receive(const Packet& packet) = 0;
  /// The packet has joined a long queue.
  virtual void on_held_up(const Packet& packet, LinkId link, Bytes queue) = 0;
};

/// Carries packets over the links, through output queues that store and forward. Under flow
/// control a packet is charged to the link that it came by until it moves on, so that a full queue
/// stops the links that feed it, and everything else on them too.
class Switches final : private EventHandler {
 public:
  Switches(Engine& engine, const PacketFabric& fabric, Endpoints& endpoints, PacketMeter& meter);

  /// The endpoints have a packet for this link.
  void offer(LinkId link) { serve(link); }
  /// The link's capacity has changed.
  void refit(LinkId id);
  /// Drops the packets that nobody wants any more: now from the queues, and the rest as they
  /// arrive.
  void purge();

  /// Once nothing can move: links that each wait for the next, or none.
  [[nodiscard]] std::vector<LinkId> find_deadlock() const;

 private:
  static constexpr int none = -1;
  enum class Event : std::uint8_t { arrival, wake, pause, resume };

  /// A packet, or on its way back the credit for one.
  struct Slot {
    Packet packet;
    int next = none;
    /// The lane that it last came by.
    int lane = none;
  };
  struct Fifo {
    int head = none;
    int tail = none;
  };
  /// One virtual lane of a link: its queue at the near end, and its buffer at the far end.
  struct Lane {
    Fifo queue;
    Fifo credits;
    /// Under credits, as far as the sender knows; under PFC, in truth.
    std::int64_t buffered = 0;
    bool pause_sent = false;
    bool stopped = false;
    Time stopped_at;
  };
  struct Port {
    Time free_at;
    Time alarm = Time::never();
    Time latency;
    double picoseconds_per_byte = 0;
    std::int64_t buffer = 0;
    std::int64_t pause_above = std::numeric_limits<std::int64_t>::max();
    /// The lane to serve first; one past the last stands for the endpoints.
    int turn = 0;
  };

  // switches.cpp: queueing and sending.
  void on_event(Ticket ticket) override;
  void schedule(Time at, Event event, int subject);
  void push(Fifo& queue, int slot);
  int pop(Fifo& queue);
  void arrive(int slot);
  void discard(int slot);
  const Forwarding::Exit& choose_exit(Packet& packet);
  void mark(Packet& packet, LinkId link);
  void wake(LinkId link, Time at);
  void serve(LinkId link);
  void transmit(int slot, LinkId link, int lane);

  // flow_control.cpp.
  bool may_send(int lane);
  void charge(const Slot& slot);
  void discharge(const Slot& slot);
  void set_stopped(int lane, bool stopped);

  [[nodiscard]] LinkId link_of(int lane) const { return lane / spec_.lanes; }

  Engine& engine_;
  const PacketFabric& fabric_;
  const PacketSpec& spec_;
  Endpoints& endpoints_;
  PacketMeter& meter_;
  std::vector<Port> ports_;  // by link
  std::vector<Lane> lanes_;  // by link, then lane
  Pool<Slot> slots_;
  std::uint64_t draws_ = 0;
  bool purged_ = false;
};

}  // namespace weft::backends
