#include "simulation/recording/recording.hpp"

#include <algorithm>
#include <random>

#include "test/support/testing.hpp"

namespace weft::simulation {

TEST_CASE("a strip stays small, and keeps the time spent on each activity") {
  std::mt19937 random(1);
  Strip strip(50);
  std::array<Time, 2> spent{};
  Time now;
  Time last_end;
  for (int i = 0; i < 20'000; ++i) {
    const Time length = 1_us * static_cast<std::int64_t>(1 + random() % 100);
    const std::size_t activity = random() % 2;
    strip.add(now, last_end = now + length, static_cast<Activity>(activity), "kernel");
    spent.at(activity) += length;
    now += length + 1_us * static_cast<std::int64_t>(random() % 50);
  }
  const std::vector<Span> spans = strip.spans();
  CHECK((spans.size() > 20 && spans.size() <= 50));
  CHECK(spans.back().to == last_end);
  for (const std::size_t activity : {0, 1}) {
    double kept = 0;
    for (const Span& span : spans) kept += span.busy.at(activity);
    CHECK(kept == Approx(spent.at(activity).seconds()));
  }
}

TEST_CASE("transfers that overlap count once, in whatever order they end") {
  Strip strip(50);
  strip.add(2_ms, 5_ms, Activity::transfer, "second");
  strip.add(7_ms, 8_ms, Activity::transfer, "apart");
  strip.add(Time(), 3_ms, Activity::transfer, "first");
  const std::vector<Span> spans = strip.spans();
  REQUIRE(spans.size() == 2);
  CHECK(spans[0].total() == Approx(0.005));
  CHECK(spans[1].name == "apart");
}

TEST_CASE("reducing memory and links loses no peak") {
  Envelope memory;
  TierHeat heat;
  for (int i = 0; i < 10'000; ++i) {
    memory.sample(1_us * i, i == 4321 ? 99 : i % 7);
    backends::LinkResult link;
    link.mean_utilisation = i == 4321 ? 1 : 0.1;
    heat.add(link);
  }
  CHECK(memory.steps().size() <= Envelope::most_steps);
  CHECK(std::ranges::max(memory.steps(), {}, &Envelope::Step::highest).highest == 99);
  CHECK(memory.steps().back().last == 9999 % 7);
  // 128 links to a cell is the fewest, of powers of two, that needs no more than 128 cells.
  REQUIRE(heat.cells.size() == 79);
  CHECK(heat.cells[4321 / 128].hottest.mean_utilisation == 1);
  CHECK(heat.cells.back().links == 10'000 % 128);
}

}  // namespace weft::simulation
