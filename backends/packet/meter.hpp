#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include "backends/network/network.hpp"
#include "backends/packet/counts.hpp"
#include "core/timeline/timeline.hpp"
#include "topology/fabric.hpp"

namespace weft::backends {

/// Counts what happens to packets, and writes it to a timeline.
class PacketMeter final : private EventHandler {
 public:
  /// Of the port that sends on one link.
  struct Port : QueueCounts {
    /// The longest that its queue has been since the last sample.
    Bytes recent_queue;
    Bytes queue;
    int stopped_lanes = 0;
    Bytes recently_sent;
    double sampled_rate = 0;
  };

  /// The timeline may be null. `step_time` is a guess, by which samples are spaced.
  PacketMeter(const topology::Fabric& fabric, Timeline* timeline, Time step_time);

  /// The observer, if any, is told the load on each link at every sample.
  void attach(Engine& engine, LoadObserver* observer);

  Port& port(LinkId link) { return ports_[link]; }
  PacketCounts& counts() { return counts_; }
  /// `held` counts the packets and credits that the network has had to keep at once.
  void add_hop(LinkId link, Bytes size, int held) {
    ports_[link].recently_sent += size;
    ++counts_.hops;
    counts_.most_held = std::max<std::int64_t>(counts_.most_held, held);
    if (resting_) schedule_sample();
  }
  void add_flow(Time taken);
  /// Congestion control has held a packet back.
  void note_throttled() { throttled_ = true; }

  /// Events of its own, which are no part of the simulation.
  [[nodiscard]] std::int64_t samples() const { return samples_; }
  [[nodiscard]] PacketResult result() const;

 private:
  struct Series {
    Timeline::Counter counter{};
    double value = 0;
  };
  struct Bucket {
    std::int64_t flows = 0;
    Time longest;
  };

  void schedule_sample();
  void on_event(Ticket ticket) override;
  bool sample_loads(Time now);
  void sample_queues(Time now);
  Series add_series(std::string_view name);
  void write(Series& series, Time now, double value);
  [[nodiscard]] QueueCounts totals() const;
  [[nodiscard]] Time percentile(double share) const;

  const topology::Fabric& fabric_;
  Timeline* timeline_;
  Engine* engine_ = nullptr;
  LoadObserver* observer_ = nullptr;
  Time sample_interval_;
  bool resting_ = false;  // wants samples, but has none due as nothing moves
  std::int64_t samples_ = 0;
  std::vector<Port> ports_;
  PacketCounts counts_;
  bool throttled_ = false;
  std::map<int, Bucket> flow_times_;  // by logarithm

  Timeline::Process process_{};
  std::vector<Series> total_series_;
  std::map<LinkId, Series> queue_series_;
};

}  // namespace weft::backends
