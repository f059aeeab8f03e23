#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "backends/network/network.hpp"
#include "backends/packet/meter/counts.hpp"
#include "core/timeline/timeline.hpp"
#include "topology/fabric.hpp"

namespace weft::backends {

class PacketTracks;

/// Of the port that sends on one link.
struct PortCounts : QueueCounts {
  /// The longest that its queue has been since the last sample.
  Bytes recent_queue;
  Bytes queue;
  int stopped_lanes = 0;
  Bytes sent;
  /// Of that, what was not control packets.
  Bytes data;
  /// At the last sample: that count, and the rate since the one before.
  Bytes sampled;
  double sampled_rate = 0;
};

/// Counts what happens to packets, and samples it for a timeline and an observer.
class PacketMeter final : private EventHandler {
 public:
  /// The timeline may be null. `step_time` is a guess, by which samples are spaced.
  PacketMeter(const topology::Fabric& fabric, Timeline* timeline, Time step_time);
  ~PacketMeter() override;

  /// The observer, if any, is told the load on each link at every sample.
  void attach(Engine& engine, LoadObserver* observer);

  PortCounts& port(LinkId link) { return ports_[link]; }
  [[nodiscard]] const PortCounts& port(LinkId link) const { return ports_[link]; }
  PacketCounts& counts() { return counts_; }
  /// `held` counts the packets and credits that the network has had to keep at once.
  void add_hop(LinkId link, Bytes size, bool is_data, int held) {
    ports_[link].sent += size;
    if (is_data) ports_[link].data += size;
    ++counts_.hops;
    counts_.most_held = std::max<std::int64_t>(counts_.most_held, held);
    if (resting_) schedule_sample();
  }
  void add_flow(Time taken);
  /// Congestion control has held a packet back.
  void note_throttled() { throttled_ = true; }
  /// Null unless there is a timeline.
  [[nodiscard]] PacketTracks* tracks() const { return tracks_.get(); }

  /// Events of its own, which are no part of the simulation.
  [[nodiscard]] std::int64_t samples() const { return samples_; }
  [[nodiscard]] PacketResult result() const;

 private:
  struct Bucket {
    std::int64_t flows = 0;
    Time longest;
  };

  void schedule_sample();
  void on_event(Ticket ticket) override;
  bool sample_loads(Time now);
  [[nodiscard]] QueueCounts totals() const;
  [[nodiscard]] Time percentile(double share) const;

  const topology::Fabric& fabric_;
  Engine* engine_ = nullptr;
  LoadObserver* observer_ = nullptr;
  Time sample_interval_;
  bool resting_ = false;  // wants samples, but has none due as nothing moves
  std::int64_t samples_ = 0;
  std::vector<PortCounts> ports_;
  PacketCounts counts_;
  bool throttled_ = false;
  std::map<int, Bucket> flow_times_;  // by logarithm
  std::unique_ptr<PacketTracks> tracks_;
};

}  // namespace weft::backends
