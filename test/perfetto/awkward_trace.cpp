// Writes to the file named by its argument a small trace of the cases that viewers get wrong.

#include <iostream>

#include "core/timeline/timeline.hpp"

namespace weft {
namespace {

void write_trace(Timeline& timeline) {
  const auto add = [&](Timeline::Track track, Time from, Time to, const Slice& slice) {
    timeline.begin(track, from, slice);
    timeline.end(track, to);
  };
  const auto receiver = timeline.add_process("receiver");
  const auto in = timeline.add_track(receiver, "in");
  const auto sender = timeline.add_process("sender \"é\"");
  const auto out = timeline.add_track(sender, "out");

  // Everything at 1 us begins or ends at the same instant.
  add(out, 0_us, 1_us, {.name = "first"});
  timeline.begin(out, 1_us, {.name = "parent", .arrow_out = 1});
  add(out, 1_us, 1_us, {.name = "empty", .arrow_out = ~std::uint64_t{0}});
  add(out, 1_us, 2_us, {.name = "child"});
  timeline.end(out, 2_us);

  add(in, 0_us, 1_us, {.name = "wait"});
  add(in, 1_us, 1_us, {.name = "empty head", .arrow_in = ~std::uint64_t{0}});
  add(in, 1_us, 2_us, {.name = "relay", .arrow_out = 2, .arrow_in = 1});

  // Rounding durations, 0.8 ns each, would make these overlap.
  const auto after = [](int ps) { return 2_us + Time::from_picoseconds(ps); };
  add(out, after(600), after(1400), {.name = "short", .arrow_in = 2});
  add(out, after(1400), after(2200),
      {.name = "a\\\"b\n\xff",
       .category = "kind",
       .args = {{"bytes", std::int64_t{1} << 40}, {"share", 0.25}, {"group", "tp"}}});

  // An arrow whose head lies past the end of a trace window.
  add(in, 3_us, 4_us, {.name = "tail", .arrow_out = 3});

  const auto counter = timeline.add_counter(sender, "link use");
  timeline.sample(counter, 0_us, 0.5);
  timeline.sample(counter, 2_us, 1);
  timeline.finish();
}

}  // namespace
}  // namespace weft

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: awkward_trace FILE\n";
    return 2;
  }
  weft::write_trace(*weft::open_timeline(argv[1]));
}
