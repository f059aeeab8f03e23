#include "backends/observe/busiest_links.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

#include "core/text.hpp"
#include "topology/tiers.hpp"

namespace weft::backends {

BusiestLinks::BusiestLinks(const topology::Fabric& fabric, const Folding& folding, LinkMeter& meter,
                           const Load& known, std::size_t most_readings)
    : fabric_(fabric),
      history_of_link_(folding.replayed().traffic.capacities.size(), -1),
      most_readings_(most_readings),
      room_(most_readings) {
  std::vector<std::pair<float, LinkId>> by_load;  // rounded, so that equals keep their order
  for (LinkId link = 0; link < std::ssize(fabric.graph().links); ++link) {
    if (topology::tier_of(fabric, link) < topology::first_switch_tier) continue;
    const LinkId replayed = folding.replayed_link(link);
    int& history = history_of_link_[replayed];
    if (history < 0) {
      history = static_cast<int>(histories_.size());
      histories_.push_back({.example = link});
      by_load.emplace_back(known ? -known(link) : 0, link);
    }
    ++histories_[history].links;
  }
  std::ranges::sort(by_load);
  if (known) by_load.resize(std::min(by_load.size(), most_counters));
  std::vector<LinkId> followed;
  followed.reserve(by_load.size());
  for (const auto& [load, link] : by_load) followed.push_back(folding.replayed_link(link));
  meter.follow(followed, [this](LinkId link, Time at, double percent) {
    add(histories_[history_of_link_[link]], {at, percent});
  });
}

void BusiestLinks::add(History& history, Reading reading) {
  if (!history.readings.empty()) {
    const Reading& last = history.readings.back();
    history.busy += last.percent * (reading.at - last.at).seconds();
  }
  history.readings.push_back(reading);
  if (--room_ == 0) make_room(reading.at);
}

void BusiestLinks::make_room(Time now) {
  room_ = most_readings_ / 2;
  // An interval keeps two readings. Its length is a power of two, so that later ones hold it whole.
  const std::size_t intervals = std::max<std::size_t>(1, room_ / 2 / histories_.size());
  const auto length = std::bit_ceil(static_cast<std::size_t>(now.picoseconds()) / intervals);
  const std::vector<History*> ranked = busiest_first(&History::busy);
  for (std::size_t i = most_counters; i < ranked.size(); ++i)
    ranked[i]->average_within(Time::from_picoseconds(static_cast<std::int64_t>(length)));
}

void BusiestLinks::History::average_within(Time interval) {
  const auto place = [interval](const Reading& reading) {
    return reading.at.picoseconds() / interval.picoseconds();
  };
  std::vector<Reading> fewer;
  for (auto first = readings.begin(); first != readings.end();) {
    auto last = first;
    double sum = 0;
    for (; last + 1 != readings.end() && place(last[1]) == place(*first); ++last)
      sum += last->percent * (last[1].at - last->at).seconds();
    if (last->at > first->at) fewer.push_back({first->at, sum / (last->at - first->at).seconds()});
    fewer.push_back(*last);
    first = last + 1;
  }
  readings = std::move(fewer);
}

std::vector<BusiestLinks::History*> BusiestLinks::busiest_first(
    const std::function<double(const History&)>& load) {
  std::vector<History*> ranked;
  for (History& history : histories_) {
    if (!history.readings.empty()) ranked.push_back(&history);
  }
  // Rounded, so that equals keep their order.
  std::ranges::stable_sort(ranked, std::greater(),
                           [&](const History* each) { return static_cast<float>(load(*each)); });
  return ranked;
}

void BusiestLinks::write(Timeline& timeline, const Load& load) {
  std::vector<History*> ranked =
      busiest_first([&](const History& each) { return load(each.example); });
  if (ranked.empty()) return;
  ranked.resize(std::min(ranked.size(), most_counters));
  const Timeline::Process process = timeline.add_process("busiest links between switches");
  for (const History* history : ranked) {
    const std::string others =
        history->links > 1 ? fmt::format(" and {} like it", with_commas(history->links - 1)) : "";
    const Timeline::Counter counter = timeline.add_counter(
        process, fmt::format("{}{} (%)", fabric_.link_name(history->example), others));
    if (history->readings.front().at > Time()) timeline.sample(counter, Time(), 0);
    for (const auto& [at, percent] : history->readings) timeline.sample(counter, at, percent);
  }
}

}  // namespace weft::backends
