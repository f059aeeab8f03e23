#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/timeline/timeline.hpp"
#include "test/support/testing.hpp"

namespace weft::test {

/// Keeps a trace in memory, and checks what Timeline promises its writers.
class Recording final : public Timeline {
 public:
  struct Span {
    std::string name;
    Time from, to;
    std::map<std::string, std::string> args;
    std::uint64_t arrow_out = 0, arrow_in = 0;
    bool operator==(const Span&) const = default;
  };

  Process add_process(std::string_view name) override {
    processes_.emplace_back(name.substr(0, name.find(" on ")));
    return Process(processes_.size() - 1);
  }
  Track add_track(Process process, std::string_view name) override {
    return Track(add(process, name));
  }
  Counter add_counter(Process process, std::string_view name) override {
    return Counter(add(process, name));
  }
  void begin(Track track, Time at, const Slice& slice) override {
    Span span{slice.name, at, at, {}, slice.arrow_out, slice.arrow_in};
    for (const SliceArg& arg : slice.args) {
      const auto* text = std::get_if<std::string>(&arg.value);
      const auto* count = std::get_if<std::int64_t>(&arg.value);
      span.args[std::string(arg.name)] = text != nullptr    ? *text
                                         : count != nullptr ? std::to_string(*count)
                                                            : "";
    }
    advance(track, at).open.push_back(span);
  }
  void end(Track track, Time at) override {
    Lane& lane = advance(track, at);
    lane.open.back().to = at;
    spans[lane.name].push_back(lane.open.back());
    lane.open.pop_back();
  }
  void sample(Counter counter, Time at, double value) override {
    samples[advance(counter, at).name].emplace_back(at, value);
  }
  void finish() override {}

  /// By "process/track", in the order that they end.
  std::map<std::string, std::vector<Span>> spans;
  std::map<std::string, std::vector<std::pair<Time, double>>> samples;
  bool ordered = true;

 private:
  struct Lane {
    std::string name;
    Time now;
    std::vector<Span> open;
  };

  std::uint32_t add(Process process, std::string_view name) {
    lanes_.push_back({processes_[static_cast<std::size_t>(process)] + "/" +
                      std::string(name.substr(0, name.find(" (rank")))});
    return lanes_.size() - 1;
  }
  Lane& advance(auto id, Time at) {
    Lane& lane = lanes_[static_cast<std::size_t>(id)];
    ordered = ordered && at >= std::exchange(lane.now, at);
    return lane;
  }

  std::vector<std::string> processes_;
  std::vector<Lane> lanes_;
};

}  // namespace weft::test
