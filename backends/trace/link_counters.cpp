#include "backends/trace/link_counters.hpp"

#include <cmath>

namespace weft {

void LinkCounters::watch(LinkId link, Timeline::Process process, std::string_view name) {
  int& slot = slot_of_link_[link];
  if (slot < 0) {
    slot = static_cast<int>(watched_.size());
    watched_.push_back({.capacity = traffic_.capacities[link]});
  }
  const Timeline::Counter counter = timeline_.add_counter(process, name);
  watched_[slot].counters.push_back(counter);
  timeline_.sample(counter, Time(), 0);
}

void LinkCounters::on_load_change(std::span<const LinkUse> uses, double change, Time now) {
  if (now != changed_at_) flush();
  changed_at_ = now;
  for (const LinkUse& use : uses) {
    const int slot = slot_of_link_[use.link];
    if (slot < 0) continue;
    Watched& link = watched_[slot];
    link.load += use.weight * change;
    if (!link.changed) changed_.push_back(slot);
    link.changed = true;
  }
}

void LinkCounters::flush() {
  for (const int slot : changed_) {
    Watched& link = watched_[slot];
    link.changed = false;
    const double percent = std::round(std::abs(1000 * link.load / link.capacity)) / 10;
    if (percent == link.written) continue;
    link.written = percent;
    for (const Timeline::Counter counter : link.counters)
      timeline_.sample(counter, changed_at_, percent);
  }
  changed_.clear();
}

}  // namespace weft
