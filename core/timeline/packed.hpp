#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/timeline/timeline.hpp"

namespace weft::inline core {

/// Keeps a trace in memory, in a form that is small enough for a page to carry. Of a trace that is
/// too large it keeps the beginning.
///
/// The form is JSON, compressed by zlib and written in base64. A step repeats itself, so it holds
/// differences, which repeat too, and compresses dozens of times better than Perfetto's form. It is
/// a list of rows, each with a `name` and a `kind`: process, track or counter. The last two give
/// their `process` by its place in the list, and have `events`. Each event starts with the
/// picoseconds since the row's last:
///
/// - `[time, value]` is a counter's sample.
/// - `[time, label, arrow out, arrow in, detail...]` begins a slice, and `time` alone ends one.
///
/// A label is `[name, category]` and a detail `[name, value]`. One that the row has had before is
/// given by its number among those pairs, from 1. A detail of 0 is the one last in that position.
class PackedTimeline final : public Timeline {
 public:
  struct Limits {
    /// Beginnings, ends and samples. A browser holds them all at once.
    std::size_t events = 2'000'000;
    /// Before base64.
    std::size_t bytes = 2'000'000;
  };
  struct Packed {
    std::string text;
    /// Nothing is kept from here on, and slices that are open here have no end.
    Time until = Time::never();
  };

  explicit PackedTimeline(Limits limits) : limits_(limits) {}

  Process add_process(std::string_view name) override;
  Track add_track(Process process, std::string_view name) override;
  Counter add_counter(Process process, std::string_view name) override;
  void begin(Track track, Time at, const Slice& slice) override;
  void end(Track track, Time at) override;
  void sample(Counter counter, Time at, double value) override;
  void finish() override {}

  [[nodiscard]] Packed packed() const;

 private:
  struct Row {
    /// Its entries, apart from the events.
    std::string heading;
    /// Each with a comma before it.
    std::string events;
    /// Of each event: the latest time up to it, and where its text starts.
    std::vector<std::pair<Time, std::size_t>> index;
    Time last;
    Time latest;
    std::unordered_map<std::string, int> pairs;
    std::vector<int> details;

    [[nodiscard]] std::size_t count_before(Time until) const;
    [[nodiscard]] std::size_t length_before(Time until) const;
  };

  std::uint32_t add_row(std::string_view kind, Process process, std::string_view name);
  /// Writes `opening` and the time. Null if the event is too late to be kept.
  Row* start_event(std::uint32_t id, Time at, std::string_view opening);
  void put_pair(Row& row, const SliceArg& pair, int* in_position);
  /// The latest time before which there are no more than so many events.
  [[nodiscard]] Time time_for(std::size_t events) const;
  void narrow_to(Time until);

  Limits limits_;
  std::vector<Row> rows_;
  std::unordered_map<std::uint64_t, int> arrows_;
  std::size_t events_ = 0;
  Time until_ = Time::never();
  std::string key_;  // keeps its memory between pairs
};

}  // namespace weft::inline core
