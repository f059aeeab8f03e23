// What Perfetto makes of the files is tested in test/perfetto.

#include "core/timeline/timeline.hpp"

#include <filesystem>
#include <fstream>
#include <sstream>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/timeline/writers.hpp"
#include "test/support/testing.hpp"

namespace weft {
namespace {

using Calls = std::vector<std::string>;

/// Notes each call as "begin a 10", with the time in nanoseconds.
class Recorder final : public Timeline {
 public:
  explicit Recorder(Calls& calls) : calls_(&calls) {}

  Process add_process(std::string_view /*name*/) override { return Process{++ids_}; }
  Track add_track(Process /*process*/, std::string_view /*name*/) override { return Track{++ids_}; }
  Counter add_counter(Process /*process*/, std::string_view /*name*/) override {
    return Counter{++ids_};
  }
  void begin(Track /*track*/, Time at, const Slice& slice) override {
    note("begin " + slice.name + (slice.arrow_in != 0 ? " in" : "") +
             (slice.arrow_out != 0 ? " out" : ""),
         at);
  }
  void end(Track /*track*/, Time at) override { note("end", at); }
  void sample(Counter /*counter*/, Time at, double value) override {
    note(fmt::format("sample {}", value), at);
  }
  void finish() override {}

 private:
  void note(const std::string& call, Time at) {
    calls_->push_back(fmt::format("{} {}", call, trace_nanoseconds(at)));
  }

  Calls* calls_;
  std::uint32_t ids_ = 0;
};

/// A window from 10 to 20 ns.
struct Clipped {
  Calls calls;
  std::unique_ptr<Timeline> timeline =
      clip_timeline(std::make_unique<Recorder>(calls), {.from = 10_ns, .to = 20_ns});
  Timeline::Process process = timeline->add_process("process");
  Timeline::Track track = timeline->add_track(process, "track");
  Timeline::Counter counter = timeline->add_counter(process, "counter");

  void add(const Slice& slice, Time from, Time to) const {
    timeline->begin(track, from, slice);
    timeline->end(track, to);
  }
};

TEST_CASE_METHOD(Clipped, "a window cuts the slices that cross its ends, and drops those outside") {
  timeline->begin(track, 0_ns, {.name = "outer"});
  add({.name = "before"}, 1_ns, 5_ns);
  add({.name = "entering"}, 5_ns, 12_ns);
  add({.name = "inside"}, 12_ns, 15_ns);
  add({.name = "leaving"}, 15_ns, 25_ns);
  add({.name = "after"}, 25_ns, 26_ns);
  timeline->end(track, 30_ns);
  CHECK(calls == Calls{"begin outer 10", "begin entering 10", "end 12", "begin inside 12", "end 15",
                       "begin leaving 15", "end 20", "end 20"});
}

TEST_CASE_METHOD(Clipped, "a window drops the slices that only touch it") {
  add({.name = "before"}, 5_ns, 10_ns);
  add({.name = "instant"}, 10_ns, 10_ns);
  add({.name = "whole"}, 10_ns, 20_ns);
  add({.name = "after"}, 20_ns, 25_ns);
  CHECK(calls == Calls{"begin instant 10", "end 10", "begin whole 10", "end 20"});
}

TEST_CASE_METHOD(Clipped, "a window keeps the head of an arrow only with its tail") {
  add({.name = "a", .arrow_out = 1}, 5_ns, 11_ns);
  add({.name = "b", .arrow_out = 2, .arrow_in = 1}, 11_ns, 12_ns);
  add({.name = "c", .arrow_in = 2}, 12_ns, 13_ns);
  CHECK(calls ==
        Calls{"begin a 10", "end 11", "begin b out 11", "end 12", "begin c in 12", "end 13"});
}

TEST_CASE_METHOD(Clipped, "a counter enters a window with its latest value") {
  timeline->sample(counter, 1_ns, 1);
  timeline->sample(counter, 2_ns, 2);
  Calls expected{"sample 2 10"};
  if (GENERATE(false, true)) {
    timeline->sample(counter, 15_ns, 3);
    expected.emplace_back("sample 3 15");
  }
  timeline->sample(counter, 20_ns, 4);
  timeline->finish();
  CHECK(calls == expected);
}

TEST_CASE("a trace that cannot be what was meant is refused, and leaves no file") {
  const test::TemporaryFolder folder;
  CHECK_THROWS_WITH(open_timeline(folder.path("trace.txt")), says(".pftrace, .json or .json.gz"));
  CHECK_THROWS_AS(open_timeline(folder.path("trace.json"), {.from = 2_ms, .to = 2_ms}), InputError);
  {
    const auto timeline = open_timeline(folder.path("trace.json"), {.from = 2_ms});
    timeline->sample(timeline->add_counter(timeline->add_process("p"), "c"), 1_ms, 1);
    CHECK_THROWS_WITH(timeline->finish(), says("starts at 2 ms, but the trace ends at 1 ms"));
  }
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("instants round to the nearest nanosecond") {
  CHECK(trace_nanoseconds(Time::from_picoseconds(1'499)) == 1);
  CHECK(trace_nanoseconds(Time::from_picoseconds(1'500)) == 2);
  CHECK(trace_nanoseconds(Time::never()) == 9'223'372'036'854'776);
}

/// The bytes of a trace with two slices of one name, from 1.005 to 2 us and then to 3 us.
std::string two_slices(const std::string& file_name, const Slice& slice) {
  const test::TemporaryFolder folder;
  const auto timeline = open_timeline(folder.path(file_name));
  const auto track = timeline->add_track(timeline->add_process("process"), "track");
  timeline->begin(track, 1005_ns, slice);
  timeline->end(track, 2_us);
  timeline->begin(track, 2_us, slice);
  timeline->end(track, 3_us);
  timeline->finish();
  std::ostringstream bytes;
  bytes << std::ifstream(folder.path(file_name), std::ios::binary).rdbuf();
  return bytes.str();
}

TEST_CASE("Chrome JSON gives microseconds and typed details") {
  const Slice slice{.name = "gemm",
                    .category = "compute",
                    .args = {{"layer", std::int64_t{3}}, {"share", 0.25}, {"group", "tp"}}};
  CHECK_THAT(two_slices("trace.json", slice),
             says(R"({"ph":"B","pid":1,"tid":2,"ts":1.005,"name":"gemm","cat":"compute",)"
                  R"("args":{"layer":3,"share":0.25,"group":"tp"}},)"
                  "\n"
                  R"({"ph":"E","pid":1,"tid":2,"ts":2.000})"));
}

TEST_CASE("Chrome JSON escapes text, and replaces bytes that are not UTF-8") {
  CHECK_THAT(two_slices("trace.json", {.name = "\"a\\b\"\n\x01 é \xff"}),
             says("\"name\":\"\\\"a\\\\b\\\"\\n\\u0001 é \uFFFD\"}"));
}

TEST_CASE("a Perfetto trace holds each name once") {
  const std::string bytes = two_slices("trace.pftrace", {.name = "gemm"});
  REQUIRE(bytes.find("gemm") != std::string::npos);
  CHECK(bytes.find("gemm") == bytes.rfind("gemm"));
}

TEST_CASE("the same calls give the same bytes") {
  const std::string name = GENERATE("trace.json", "trace.json.gz", "trace.pftrace");
  CHECK(two_slices(name, {.name = "gemm"}) == two_slices(name, {.name = "gemm"}));
}

}  // namespace
}  // namespace weft
