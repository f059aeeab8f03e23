#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/units.hpp"

namespace weft::inline core {

/// A detail that a viewer shows when a slice is selected.
struct SliceArg {
  std::string_view name;
  std::variant<std::int64_t, double, std::string> value;
};

struct Slice {
  std::string name;
  std::string_view category;
  std::vector<SliceArg> args;
  /// An arrow joins the slice that has an id as `arrow_out` to the one that has it as `arrow_in`,
  /// which begins no earlier and is written later. Zero is no arrow.
  std::uint64_t arrow_out = 0;
  std::uint64_t arrow_in = 0;
};

/// Receives a trace as it is produced. Tracks may be added at any moment. On each track, calls
/// come in time order and slices nest; across tracks there is no order.
class Timeline {
 public:
  enum class Process : std::uint32_t {};
  enum class Track : std::uint32_t {};
  enum class Counter : std::uint32_t {};

  Timeline() = default;
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  virtual ~Timeline() = default;

  /// Viewers are asked to list processes, and the tracks of each, in the order added. Older
  /// versions of Perfetto list the process with the most slices first regardless.
  virtual Process add_process(std::string_view name) = 0;
  virtual Track add_track(Process process, std::string_view name) = 0;
  virtual Counter add_counter(Process process, std::string_view name) = 0;

  virtual void begin(Track track, Time at, const Slice& slice) = 0;
  /// Ends the innermost open slice.
  virtual void end(Track track, Time at) = 0;
  virtual void sample(Counter counter, Time at, double value) = 0;

  /// Completes the output. A timeline destroyed without this leaves no file.
  virtual void finish() = 0;
};

/// The part of a run that a trace keeps. Slices that cross an end are cut at it, and an arrow is
/// kept if both its slices begin inside. A window that the run never reaches is an InputError.
struct TimeWindow {
  Time from;
  Time to = Time::never();
};

/// Streams to `path`: Chrome JSON for .json and .json.gz, Perfetto protobuf for .pftrace. Another
/// ending is an InputError.
std::unique_ptr<Timeline> open_timeline(const std::string& path, TimeWindow window = {});

}  // namespace weft::inline core
