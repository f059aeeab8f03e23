#include <random>

#include "core/timeline/packed.hpp"
#include "test/support/testing.hpp"

// The browser's tests read what is packed, and compare it with a trace that was written to a file.

namespace weft {
namespace {

/// Two tracks, one written after the other, each with a slice in every microsecond.
PackedTimeline::Packed pack(PackedTimeline::Limits limits, bool at_random) {
  std::mt19937 random(1);
  PackedTimeline timeline(limits);
  const Timeline::Process process = timeline.add_process("process");
  for (const char* name : {"first", "second"}) {
    const Timeline::Track track = timeline.add_track(process, name);
    for (int i = 0; i < 10'000; ++i) {
      timeline.begin(track, 1_us * i, {.name = "kernel", .args = {{"layer", i / 100}}});
      timeline.end(track, 1_us * i + Time::from_picoseconds(
                                         at_random ? 1 + static_cast<int>(random() % 999'999) : 1));
    }
  }
  return timeline.packed();
}

}  // namespace

TEST_CASE("a step that repeats itself is packed whole, in under a byte a slice") {
  const auto [text, until] = pack({}, false);
  CHECK(until == Time::never());
  CHECK(text.size() < 20'000);
}

TEST_CASE("a packed trace with too many events stops at one moment on all its tracks") {
  // Four events to a microsecond, and up to a tenth of the room is left free.
  const Time until = pack({.events = 8000}, false).until;
  CHECK((until >= 1800_us && until <= 2000_us));
}

TEST_CASE("a packed trace that does not compress is cut to its size") {
  const std::size_t whole = pack({}, true).text.size() * 3 / 4;
  const auto [text, until] = pack({.bytes = whole / 4}, true);
  CHECK(text.size() * 3 / 4 <= whole / 4);
  CHECK((until > 1900_us && until <= 2500_us));
}

}  // namespace weft
