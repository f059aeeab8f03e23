#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "backends/observe/link_meter.hpp"
#include "backends/replay/fold.hpp"

namespace weft::backends {

/// Gives a trace a counter for each of the busiest links between switches. Unless their loads are
/// `known` from an earlier replay, it keeps the readings of all until the step has ended.
class BusiestLinks {
 public:
  static constexpr std::size_t most_counters = 16;
  /// A link's mean utilisation over the step.
  using Load = std::function<double(LinkId)>;

  /// Beyond `most_readings`, those of the links that have been least busy so far are averaged over
  /// intervals. The meter must not take readings once this is gone.
  BusiestLinks(const topology::Fabric& fabric, const Folding& folding, LinkMeter& meter,
               const Load& known, std::size_t most_readings = 4'000'000);
  BusiestLinks(const BusiestLinks&) = delete;
  BusiestLinks& operator=(const BusiestLinks&) = delete;

  /// The busiest first. Links that carried nothing are left out.
  void write(Timeline& timeline, const Load& load);

 private:
  struct Reading {
    Time at;
    double percent = 0;
  };
  /// Of one replayed link.
  struct History {
    /// The first of the links that it stands for, and their number.
    LinkId example = 0;
    int links = 0;
    /// The integral of its readings.
    double busy = 0;
    std::vector<Reading> readings;

    void average_within(Time interval);
  };

  void add(History& history, Reading reading);
  void make_room(Time now);
  /// Of those that have readings.
  [[nodiscard]] std::vector<History*> busiest_first(
      const std::function<double(const History&)>& load);

  const topology::Fabric& fabric_;
  std::vector<int> history_of_link_;  // by replayed link
  std::vector<History> histories_;
  std::size_t most_readings_;
  std::size_t room_;
};

}  // namespace weft::backends
