#include "backends/observe/link_meter.hpp"

#include <algorithm>
#include <cmath>

namespace weft::backends {

LinkMeter::Watched& LinkMeter::watch(LinkId link) {
  int& slot = slot_of_link_[link];
  if (slot < 0) {
    slot = static_cast<int>(watched_.size());
    watched_.push_back({.id = link, .capacity = traffic_.capacities[link]});
  }
  return watched_[slot];
}

void LinkMeter::watch_all() {
  for (LinkId link = 0; link < std::ssize(slot_of_link_); ++link) watch(link);
}

void LinkMeter::trace(LinkId link, Timeline::Counter counter) {
  watch(link).counters.push_back(counter);
  timeline_->sample(counter, Time(), 0);
}

void LinkMeter::follow(std::span<const LinkId> links, Follower follower) {
  for (const LinkId link : links) watch(link).followed = true;
  follower_ = std::move(follower);
}

void LinkMeter::on_load_change(std::span<const LinkUse> uses, double change, Time now) {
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

void LinkMeter::flush() {
  for (const int slot : changed_) {
    Watched& link = watched_[slot];
    link.changed = false;
    const double utilisation = std::abs(link.load) / link.capacity;
    link.peak = std::max(link.peak, utilisation);
    const double percent = std::round(1000 * utilisation) / 10;
    if (percent == link.written) continue;
    link.written = percent;
    if (link.followed) follower_(link.id, changed_at_, percent);
    for (const Timeline::Counter counter : link.counters)
      timeline_->sample(counter, changed_at_, percent);
  }
  changed_.clear();
}

}  // namespace weft::backends
