#include "simulation/recording/trace_recording.hpp"

#include <utility>
#include <vector>

namespace weft::simulation {
namespace {

/// Tells two timelines everything.
class Both final : public Timeline {
 public:
  Both(Timeline& first, Timeline& second) : first_(first), second_(second) {}

  Process add_process(std::string_view name) override {
    return processes_.add(first_.add_process(name), second_.add_process(name));
  }
  Track add_track(Process process, std::string_view name) override {
    const auto [a, b] = processes_[process];
    return tracks_.add(first_.add_track(a, name), second_.add_track(b, name));
  }
  Counter add_counter(Process process, std::string_view name) override {
    const auto [a, b] = processes_[process];
    return counters_.add(first_.add_counter(a, name), second_.add_counter(b, name));
  }
  void begin(Track track, Time at, const Slice& slice) override {
    first_.begin(tracks_[track].first, at, slice);
    second_.begin(tracks_[track].second, at, slice);
  }
  void end(Track track, Time at) override {
    first_.end(tracks_[track].first, at);
    second_.end(tracks_[track].second, at);
  }
  void sample(Counter counter, Time at, double value) override {
    first_.sample(counters_[counter].first, at, value);
    second_.sample(counters_[counter].second, at, value);
  }
  void finish() override {
    first_.finish();
    second_.finish();
  }

 private:
  /// Each timeline numbers things in its own way.
  template <class Id>
  class Pairs {
   public:
    Id add(Id first, Id second) {
      pairs_.emplace_back(first, second);
      return static_cast<Id>(pairs_.size() - 1);
    }
    std::pair<Id, Id> operator[](Id id) const { return pairs_[static_cast<std::size_t>(id)]; }

   private:
    std::vector<std::pair<Id, Id>> pairs_;
  };

  Timeline& first_;
  Timeline& second_;
  Pairs<Process> processes_;
  Pairs<Track> tracks_;
  Pairs<Counter> counters_;
};

}  // namespace

std::unique_ptr<Timeline> also_tell(Timeline& timeline, RunOptions& options) {
  if (options.timeline == nullptr) {
    options.timeline = &timeline;
    options.timeline_is_trace = false;
    return nullptr;
  }
  auto both = std::make_unique<Both>(*options.timeline, timeline);
  options.timeline = both.get();
  return both;
}

Value TraceRecording::fields() const {
  const auto [text, until] = trace_.packed();
  Value fields = Value::map();
  fields.set("packed", text);
  if (until != Time::never()) fields.set("until_s", until.seconds());
  return fields;
}

}  // namespace weft::simulation
