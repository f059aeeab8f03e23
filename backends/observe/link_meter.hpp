#pragma once

#include <functional>
#include <vector>

#include "backends/network/network.hpp"
#include "core/timeline/timeline.hpp"

namespace weft::backends {

/// Follows the utilisation of chosen links: their load over what they can carry after protocol
/// overheads.
class LinkMeter final : public LoadObserver {
 public:
  /// The timeline is needed only for links that are traced.
  LinkMeter(const Traffic& traffic, Timeline* timeline)
      : traffic_(traffic), timeline_(timeline), slot_of_link_(traffic.capacities.size(), -1) {}

  [[nodiscard]] bool idle() const { return watched_.empty(); }
  void watch_all();
  /// Writes a link's utilisation to a counter track, as a percentage.
  void trace(LinkId link, Timeline::Counter counter);
  using Follower = std::function<void(LinkId link, Time at, double percent)>;
  /// Tells the one follower of each change in the utilisation of these links, which begins at zero.
  void follow(std::span<const LinkId> links, Follower follower);

  void on_load_change(std::span<const LinkUse> uses, double change, Time now) override;
  /// Takes the readings that were held back in case more changed at the same instant.
  void flush();

  [[nodiscard]] double peak(LinkId link) const { return watched_[slot_of_link_[link]].peak; }

 private:
  struct Watched {
    std::vector<Timeline::Counter> counters;
    LinkId id = 0;
    double capacity = 0;
    double load = 0;
    double peak = 0;
    double written = 0;
    bool followed = false;
    bool changed = false;
  };

  Watched& watch(LinkId link);

  const Traffic& traffic_;
  Timeline* timeline_;
  Follower follower_;
  std::vector<int> slot_of_link_;
  std::vector<Watched> watched_;
  std::vector<int> changed_;
  Time changed_at_;
};

}  // namespace weft::backends
