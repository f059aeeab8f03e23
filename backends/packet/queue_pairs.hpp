#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "backends/packet/switches.hpp"

namespace weft::backends {

/// The software that posts messages to some queue pairs, and is told what they deliver.
class Poster {
 public:
  virtual ~Poster() = default;
  /// The time over which the hosts would now spread all that one queue pair has to send.
  [[nodiscard]] virtual Time pace() const = 0;
  /// The receiver holds every byte before `received`.
  virtual void on_received(int tag, Bytes received) = 0;
  virtual void on_held_up(LinkId link, Bytes queue) = 0;
};

/// The NICs: reliable connections that cut messages into packets, obey congestion control, and go
/// back to a packet that was lost. Those that share a link take turns. Acknowledgements come back
/// at the speed of the wires and meet no queues.
class QueuePairs final : private Endpoints, private EventHandler {
 public:
  QueuePairs(Engine& engine, const PacketFabric& fabric, PacketMeter& meter);

  [[nodiscard]] Switches& switches() { return switches_; }
  [[nodiscard]] const Switches& switches() const { return switches_; }

  /// Opens a queue pair for messages that end at these offsets, which must outlive it. It closes
  /// when the last has been received.
  int open(const Path& path, std::span<const Bytes> ends, Poster& poster, int tag);
  /// The bytes before `posted` may now be sent.
  void post(int id, Bytes posted);
  /// Ends it before its time. Its packets stay in the switches until they are purged.
  void close(int id);

 private:
  static constexpr int none = -1;
  enum class Event : std::uint8_t { due, timeout, feedback, freed };

  struct Span {
    std::int64_t from;
    std::int64_t to;
  };
  /// Offsets are in bytes on the wire.
  struct QueuePair {
    Path path;
    std::span<const Bytes> ends;
    Poster* poster = nullptr;  // null once it has closed
    int tag = 0;
    std::uint32_t generation = 0;
    Time opened;
    float spray = 0;
    std::unique_ptr<CongestionControl> control;

    // The sender.
    std::int64_t posted = 0;
    std::int64_t next = 0;
    std::int64_t furthest = 0;
    std::int64_t acknowledged = 0;
    std::int64_t freed = 0;   // no longer in the library's buffer, as far as it has heard
    std::size_t message = 0;  // that holds `next`
    std::uint32_t packets = 0;
    Time fed;        // when the host has the next packet ready
    Time last_sent;  // from which congestion control spaces the next
    Bytes last_size;
    Time alarm = Time::never();
    Time deadline = Time::never();  // for an acknowledgement
    int timeouts = 0;               // since anything new was acknowledged
    bool timer_set = false;
    bool in_line = false;
    int behind = none;  // the next in its link's line

    // The receiver.
    bool reorders = false;
    std::int64_t received = 0;
    std::vector<Span> early;  // a heap
    bool gap_reported = false;
    std::int64_t reported_free = 0;
  };
  struct Line {
    int head = none;
    int tail = none;
  };
  struct Acknowledgement {
    Packet packet;
    std::int64_t received = 0;
    /// The receiver has met a gap, and wants everything from `received` again.
    bool gap = false;
  };

  [[nodiscard]] bool has_packet(LinkId link) const override { return lines_[link].head != none; }
  Packet take_packet(LinkId link) override;
  [[nodiscard]] bool wants(const Packet& packet) const override;
  void receive(const Packet& packet) override;
  void on_held_up(const Packet& packet, LinkId link, Bytes queue) override;
  void on_event(Ticket ticket) override;

  void schedule(Time at, Event event, int subject);
  [[nodiscard]] QueuePair* owner_of(const Packet& packet);
  [[nodiscard]] std::int64_t next_size(const QueuePair& pair) const;
  bool line_up(int id, Time horizon);
  void leave_line(int id);
  void retry(int id);
  static void place(QueuePair& pair, const Packet& packet);
  void hear(const Acknowledgement& acknowledgement);
  void free_slots(QueuePair& pair, const Packet& packet);
  void hear_of_free_slots(const Acknowledgement& news);
  [[nodiscard]] Time next_deadline(const QueuePair& pair) const;
  void check_deadline(int id);
  void go_back(int id);
  static void seek(QueuePair& pair, std::int64_t offset);

  Engine& engine_;
  const PacketFabric& fabric_;
  const PacketSpec& spec_;
  PacketMeter& meter_;
  Switches switches_;
  /// Whether every packet is acknowledged. Without losses only congestion control needs that.
  bool acknowledges_;
  Pool<QueuePair> pairs_;
  std::vector<Line> lines_;  // by link
  Pool<Acknowledgement> acknowledgements_;
  std::uint64_t opened_ = 0;
};

}  // namespace weft::backends
