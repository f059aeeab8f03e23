#include "backends/observe/busiest_links.hpp"

#include <fmt/core.h>

#include "test/backends/recording.hpp"
#include "test/support/simulated.hpp"

namespace weft::backends {
namespace {

using Readings = std::vector<std::pair<Time, double>>;

std::map<std::string, Readings> link_counters(const test::Recording& trace) {
  const std::string process = "busiest links between switches/";
  std::map<std::string, Readings> counters;
  for (const auto& [name, readings] : trace.samples) {
    if (name.starts_with(process)) counters[name.substr(process.size())] = readings;
  }
  return counters;
}

std::map<std::string, Readings> link_counters(const std::string& scenario) {
  test::Recording trace;
  const simulation::Result traced = test::simulated(scenario, {.timeline = &trace});
  const simulation::Result plain = test::simulated(scenario);
  CHECK(traced.step_time == plain.step_time);
  CHECK(traced.events == plain.events);
  CHECK(trace.ordered);
  return link_counters(trace);
}

double seconds_busy(const Readings& readings) {
  double sum = 0;
  for (std::size_t i = 1; i < readings.size(); ++i)
    sum += readings[i - 1].second / 100 * (readings[i].first - readings[i - 1].first).seconds();
  return sum;
}

/// Leaves of two GPUs, each with one uplink that moves 50 MB in a millisecond.
std::string on_thin_leaves(int leaves, const std::string& programs) {
  return fmt::format(
      "cluster: {{preset: ideal, gpus: {}, fabric: {{ports_per_leaf: 2, radix: 64, "
      "oversubscription: 2}}}}\nworkload:\n  kind: program\n  programs:{}",
      2 * leaves, programs);
}

const std::string all_shift = on_thin_leaves(4, R"(
    - ranks: 0-7
      ops: [compute: 1ms, batch: [{send: 50MB, to: self+2}, {receive: 50MB, from: self-2}]])");

}  // namespace

TEST_CASE("a folded link's counter shows one link's load, and says how many it stands for") {
  // Two messages of 1 ms share every uplink and every downlink.
  const Readings expected{{Time(), 0}, {1_ms, 100}, {3_ms, 0}};
  const auto whole = link_counters(all_shift + "\nsimulation: {fold: false}");
  CHECK(whole.size() == 8);
  for (const auto& [name, readings] : whole) CHECK(readings == expected);
  CHECK(link_counters(all_shift) ==
        std::map<std::string, Readings>{{"leaf0 -> spine-group0 and 7 like it (%)", expected}});
}

TEST_CASE("without sharing, a link's counter shows what is asked of it") {
  CHECK(link_counters(all_shift + "\nsimulation: {backend: analytical, fold: false}")
            .at("leaf2 -> spine-group0 (%)") == Readings{{Time(), 0}, {1_ms, 200}, {2_ms, 0}});
}

TEST_CASE("packets fill the counters of links too") {
  const auto counters = link_counters(all_shift + "\nsimulation: {backend: packet}");
  CHECK(counters.size() == 8);
  // The same 2 ms, and a little for headers and acknowledgements.
  for (const auto& [name, readings] : counters)
    CHECK(seconds_busy(readings) == Approx(0.00205).epsilon(0.04));
}

TEST_CASE("the links with counters are those that carried the most over the step") {
  // Leaf n sends n + 1 messages to its partner. The first leaves' are the larger, but the totals,
  // (n + 1) x (30 - n) MB, grow with n. Each pair loads two links, so 8 of the 12 pairs show.
  std::string programs;
  for (int n = 0; n < 12; ++n) {
    programs += fmt::format(R"(
    - {{ranks: {0}-{1}, ops: [{{repeat: {4}, ops: [{{send: {5}MB, to: self+24}}]}}]}}
    - {{ranks: {2}-{3}, ops: [{{repeat: {4}, ops: [{{receive: {5}MB, from: self-24}}]}}]}})",
                            2 * n, 2 * n + 1, 2 * n + 24, 2 * n + 25, n + 1, 30 - n);
  }
  simulation::Scenario scenario =
      simulation::read_scenario(test::yaml(on_thin_leaves(24, programs)));
  // With short cuts, the trace has a replay of its own, and the links are chosen before it.
  scenario.simulation = {.fold = false, .eager = GENERATE(false, true)};
  test::Recording trace;
  simulation::simulate(scenario, {.timeline = &trace});
  const auto counters = link_counters(trace);
  CHECK(counters.size() == BusiestLinks::most_counters);
  for (int n = 4; n < 12; ++n) {
    for (const std::string& name : {fmt::format("leaf{} -> spine-group0 (%)", n),
                                    fmt::format("spine-group0 -> leaf{} (%)", n + 12)})
      CHECK(seconds_busy(counters.at(name)) == Approx(2 * (n + 1) * (30 - n) / 50e3));
  }
}

TEST_CASE("a link that becomes busy late keeps its load when readings are averaged") {
  const std::string idle = on_thin_leaves(24, " [{ranks: 0-47, ops: [compute: 1ms]}]");
  const topology::Fabric fabric(simulation::read_scenario(test::yaml(idle)).cluster);
  Wiring wiring;
  wiring.traffic.capacities.assign(fabric.graph().links.size(), 1);
  LinkMeter meter(wiring.traffic, nullptr);
  BusiestLinks busiest(fabric, Folding(wiring), meter, nullptr, 1000);

  // Every link pulses 500 times for 1 us, one at a tenth and the rest at a half. That one then
  // runs for 1 ms.
  std::vector<LinkUse> pulse;
  std::vector<LinkUse> late;
  for (LinkId link = 0; link < std::ssize(fabric.graph().links); ++link) {
    const bool is_late = fabric.link_name(link) == "leaf20 -> spine-group0";
    pulse.push_back({link, is_late ? 0.1F : 0.5F});
    if (is_late) late.push_back({link, 1});
  }
  for (int i = 0; i < 1000; ++i) meter.on_load_change(pulse, i % 2 == 0 ? 1 : -1, 1_us * i);
  meter.on_load_change(late, 1, 1_ms);
  meter.on_load_change(late, -1, 2_ms);
  meter.flush();

  test::Recording trace;
  busiest.write(trace, [&](LinkId link) { return link == late.front().link ? 0.525 : 0.25; });
  const auto counters = link_counters(trace);
  CHECK(trace.ordered);
  CHECK(counters.at("leaf0 -> spine-group0 (%)").size() == 1000);
  CHECK(counters.at("leaf20 -> spine-group0 (%)").size() < 50);
  CHECK(seconds_busy(counters.at("leaf20 -> spine-group0 (%)")) == Approx(50e-6 + 1e-3));
}

}  // namespace weft::backends
