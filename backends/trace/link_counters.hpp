#pragma once

#include <string_view>
#include <vector>

#include "backends/network/network.hpp"
#include "core/timeline/timeline.hpp"

namespace weft {

/// Writes the utilisation of chosen links to counter tracks, as a percentage of what they can
/// carry after protocol overheads.
class LinkCounters final : public LoadObserver {
 public:
  LinkCounters(Timeline& timeline, const Traffic& traffic)
      : timeline_(timeline), traffic_(traffic), slot_of_link_(traffic.capacities.size(), -1) {}

  void watch(LinkId link, Timeline::Process process, std::string_view name);
  void on_load_change(std::span<const LinkUse> uses, double change, Time now) override;
  /// Writes the samples that were held back in case more changed at the same instant.
  void flush();

 private:
  struct Watched {
    std::vector<Timeline::Counter> counters;
    double capacity = 0;
    double load = 0;
    double written = 0;
    bool changed = false;
  };

  Timeline& timeline_;
  const Traffic& traffic_;
  std::vector<int> slot_of_link_;
  std::vector<Watched> watched_;
  std::vector<int> changed_;
  Time changed_at_;
};

}  // namespace weft
