#include "backends/packet/meter.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace weft::backends {
namespace {

constexpr int samples_per_step = 5000;
/// A shorter queue than this is the ordinary jostling of packets, and earns no track.
constexpr Bytes notable_queue = 64_KiB;
constexpr std::size_t most_queue_tracks = 32;
constexpr std::size_t most_queues_listed = 5;
/// Percentiles are then at most 0.1% too long.
constexpr double buckets_per_doubling = 700;

constexpr std::array total_names{"deepest queue (bytes)", "paused ports", "pauses so far",
                                 "marks so far",          "drops so far", "retransmissions so far"};

}  // namespace

PacketMeter::PacketMeter(const topology::Fabric& fabric, Timeline* timeline, Time step_time)
    : fabric_(fabric),
      timeline_(timeline),
      sample_interval_(std::max(step_time / samples_per_step, 2_us)),
      ports_(fabric.graph().links.size()) {
  if (timeline_ == nullptr) return;
  process_ = timeline_->add_process("Switch queues");
  for (const char* name : total_names) total_series_.push_back(add_series(name));
}

PacketMeter::Series PacketMeter::add_series(std::string_view name) {
  const Series series{timeline_->add_counter(process_, name)};
  timeline_->sample(series.counter, Time(), 0);
  return series;
}

void PacketMeter::write(Series& series, Time now, double value) {
  if (value != series.value) timeline_->sample(series.counter, now, series.value = value);
}

void PacketMeter::add_flow(Time taken) {
  const double logarithm = std::log2(static_cast<double>(taken.picoseconds() + 1));
  Bucket& bucket = flow_times_[static_cast<int>(logarithm * buckets_per_doubling)];
  ++bucket.flows;
  bucket.longest = std::max(bucket.longest, taken);
  ++counts_.flows;
}

void PacketMeter::attach(Engine& engine, LoadObserver* observer) {
  if (engine_ != nullptr) return;  // a fault has replaced the network
  engine_ = &engine;
  observer_ = observer;
  resting_ = timeline_ != nullptr || observer_ != nullptr;
}

void PacketMeter::schedule_sample() {
  resting_ = false;
  engine_->schedule(engine_->now() + sample_interval_, *this, {});
}

void PacketMeter::on_event(Ticket /*ticket*/) {
  ++samples_;
  if (timeline_ != nullptr) sample_queues(engine_->now());
  resting_ = !sample_loads(engine_->now());
  if (!resting_) schedule_sample();
}

/// Returns whether any link has carried anything.
bool PacketMeter::sample_loads(Time now) {
  bool moved = false;
  for (LinkId link = 0; link < std::ssize(ports_); ++link) {
    Port& port = ports_[link];
    // A packet counts whole when it sets out, which could make a link seem overfull.
    const double rate =
        std::min(std::exchange(port.recently_sent, {}).real() / sample_interval_.seconds(),
                 fabric_.link(link).capacity.bytes_per_second());
    const double change = rate - std::exchange(port.sampled_rate, rate);
    const std::array uses{LinkUse{link, 1}};
    if (change != 0 && observer_ != nullptr) observer_->on_load_change(uses, change, now);
    moved = moved || rate > 0;
  }
  return moved;
}

void PacketMeter::sample_queues(Time now) {
  Bytes deepest;
  int paused = 0;
  for (LinkId link = 0; Port & port : ports_) {
    deepest = std::max(deepest, port.recent_queue);
    paused += port.stopped_lanes > 0 ? 1 : 0;
    auto series = queue_series_.find(link);
    if (series == queue_series_.end() && port.recent_queue > notable_queue &&
        queue_series_.size() < most_queue_tracks) {
      series = queue_series_.emplace(link, add_series(fabric_.link_name(link) + " (bytes)")).first;
    }
    if (series != queue_series_.end()) write(series->second, now, port.recent_queue.real());
    port.recent_queue = port.queue;
    ++link;
  }
  const QueueCounts all = totals();
  const std::array<std::int64_t, total_names.size()> values{
      deepest.count(), paused, all.pauses, all.marks, all.drops, counts_.retransmissions};
  for (std::size_t i = 0; i < values.size(); ++i) {
    write(total_series_[i], now, static_cast<double>(values.at(i)));
  }
}

QueueCounts PacketMeter::totals() const {
  QueueCounts all;
  for (const Port& port : ports_) {
    all.peak_queue = std::max(all.peak_queue, port.peak_queue);
    all.pauses += port.pauses;
    all.paused += port.paused;
    all.marks += port.marks;
    all.drops += port.drops;
  }
  return all;
}

Time PacketMeter::percentile(double share) const {
  auto left = static_cast<std::int64_t>(std::ceil(share * static_cast<double>(counts_.flows)));
  for (const auto& [logarithm, bucket] : flow_times_) {
    if ((left -= bucket.flows) <= 0) return bucket.longest;
  }
  return {};
}

PacketResult PacketMeter::result() const {
  PacketResult result{counts_, totals()};
  result.throttled = throttled_;
  result.flow_time = {percentile(0.5), percentile(0.9), percentile(0.99), percentile(1)};

  const auto list_worst = [&](auto measure) {
    std::vector<LinkId> links;
    for (LinkId link = 0; link < std::ssize(ports_); ++link) {
      if (measure(ports_[link]) > measure(Port())) links.push_back(link);
    }
    std::ranges::stable_sort(links, std::greater(), [&](LinkId id) { return measure(ports_[id]); });
    links.resize(std::min(links.size(), most_queues_listed));
    std::vector<Share<QueueCounts>> listed;
    listed.reserve(links.size());
    for (const LinkId link : links) listed.push_back({fabric_.link_name(link), ports_[link]});
    return listed;
  };
  result.deepest = list_worst([](const Port& port) { return port.peak_queue; });
  result.most_paused = list_worst([](const Port& port) { return port.paused; });
  result.most_marks = list_worst([](const Port& port) { return port.marks; });
  result.most_drops = list_worst([](const Port& port) { return port.drops; });
  return result;
}

}  // namespace weft::backends
