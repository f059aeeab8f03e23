// Goes through the public header and the shared library, as a user's program does.

#include <array>
#include <filesystem>
#include <future>

#include <weft/weft.hpp>

#include "test/support/testing.hpp"

namespace {

using weft::v1::InputError;
using weft::v1::Operation;
using weft::v1::Plan;
using weft::v1::RunError;
using weft::v1::Scenario;

/// 50 MB for each rank. An `ideal` link moves that in a millisecond.
Scenario ideal(const std::string& operation, int ranks) {
  Scenario scenario;
  scenario.set("cluster", "{preset: ideal}").set("cluster.gpus", std::to_string(ranks));
  scenario.set("workload.kind", "collective").set("workload.op", operation);
  return scenario.set("workload.size", std::to_string(50 * ranks) + "MB");
}

/// An all-gather in which every rank passes on, at each step, the chunk that it last got.
Plan ring(Operation /*operation*/, int n) {
  Plan plan{.chunks = n};
  for (int step = 0; step < n - 1; ++step) {
    auto& messages = plan.steps.emplace_back();
    for (int from = 0; from < n; ++from) {
      messages.push_back({from, (from + 1) % n, (from + n - step) % n});
    }
  }
  return plan;
}

Scenario gathering(int ranks, weft::v1::Algorithm algorithm) {
  return ideal("all_gather", ranks)
      .add_algorithm("mine", {Operation::all_gather}, std::move(algorithm))
      .set("collectives.rules", "[{algorithm: mine, protocol: simple}]");
}

}  // namespace

TEST_CASE("a scenario from nothing, from text or from a file gives the same result") {
  const std::string text =
      "cluster: {preset: ideal, gpus: 4}\nworkload: {kind: collective, op: all_reduce, size: "
      "200MB}";
  const auto result = simulate(ideal("all_reduce", 4));
  CHECK(result.step_time_s() == Approx(6e-3));  // a ring sends 2 (n - 1) pieces of 50 MB
  CHECK(simulate(Scenario::from_text(text)).json() == result.json());
  const weft::test::TemporaryFolder folder;
  CHECK(simulate(Scenario::from_file(folder.write("s.yaml", text))).json() == result.json());
}

TEST_CASE("copies of a scenario are independent") {
  const Scenario first = ideal("all_gather", 4);
  Scenario second;
  second = first;
  second.set("cluster.nic_bandwidth", "25GB/s");
  CHECK(simulate(first).step_time_s() == Approx(3e-3));
  CHECK(simulate(second).step_time_s() == Approx(6e-3));
}

TEST_CASE("fields are read by dotted path, and only as what they are") {
  const auto result = simulate(ideal("all_gather", 4).set("collectives.rules", "[{op: reduce}]"));
  CHECK(result.number("gpus") == 4);
  CHECK(result.text("transfers.0.op") == "all_gather");
  CHECK(result.text("weft_version") == weft::v1::version());
  CHECK(result.boolean("scenario.simulation.fold"));
  CHECK_FALSE(result.boolean("scenario.cluster.fabric.sharp"));
  REQUIRE(result.warnings().size() == 1);
  CHECK_THAT(result.warnings()[0], says("matched no collective"));

  CHECK_THROWS_AS(result.number("mfu"), InputError);
  CHECK_THROWS_AS(result.number(""), InputError);
  CHECK_THROWS_WITH(result.number("step_time"), says("did you mean 'step_time_s'"));
  CHECK_THROWS_WITH(result.text("transfers.1.op"), says("a list of 1 item"));
  CHECK_THROWS_WITH(result.number("backend"), says("is text, not a number"));
  CHECK_THROWS_WITH(result.text("transfers"), says("is a list, not text"));
  CHECK_THROWS_WITH(result.boolean("gpus"), says("is a number, not a boolean"));
}

TEST_CASE("bad input and a failed run throw the two public errors") {
  CHECK_THROWS_AS(Scenario::from_file("absent.yaml"), InputError);
  CHECK_THROWS_AS(Scenario::from_text("a: ["), InputError);
  CHECK_THROWS_AS(Scenario::from_recipe("absent"), InputError);
  CHECK_THROWS_AS(Scenario().set("a", "["), InputError);
  CHECK_THROWS_AS(simulate(Scenario()), InputError);
  CHECK_THROWS_WITH(simulate(ideal("all_gather", 4).set("cluster.gpu", "2")),
                    says("cluster.gpu: unknown key"));

  const weft::test::TemporaryFolder folder;
  const Scenario deadlock = Scenario::from_text(R"(
    cluster: {preset: ideal, gpus: 2}
    workload: {kind: program, programs: [{ranks: 0-1, ops: [{receive: 8, from: self+1},
                                                            {send: 8, to: self+1}]}]})");
  CHECK_THROWS_AS(simulate(deadlock, folder.path("t.json")), RunError);
  CHECK(std::filesystem::is_empty(folder.path()));
}

TEST_CASE("a trace is written and changes no time") {
  const weft::test::TemporaryFolder folder;
  const auto result = simulate(ideal("all_gather", 4), folder.path("t.pftrace"));
  CHECK(result.step_time_s() == Approx(3e-3));
  CHECK(result.number("stats.trace_slices") > 0);
  CHECK(std::filesystem::file_size(folder.path("t.pftrace")) > 0);
}

TEST_CASE("an added algorithm is timed on every backend, and planned once") {
  const int ranks = GENERATE(1, 2, 5);
  const std::string backend = GENERATE("analytical", "flow", "packet");
  int calls = 0;
  Scenario scenario = gathering(ranks, [&calls](Operation operation, int n) {
    ++calls;
    return ring(operation, n);
  });
  const auto result = simulate(scenario.set("simulation.backend", backend));
  CHECK(result.step_time_s() == Approx(1e-3 * (ranks - 1)).epsilon(0.01));
  CHECK(calls == (ranks > 1 ? 1 : 0));
  if (ranks > 1) CHECK(result.text("transfers.0.algorithm") == "mine");
}

TEST_CASE("a plan with a root is rotated to the call's root") {
  // The root sends all 150 MB to each of two ranks, in 6 ms. That is time enough for a receiver at
  // half speed, but a root at half speed takes twice as long.
  const auto in_turn = [](Operation, int) { return Plan{1, {{{0, 1, 0}}, {{0, 2, 0}}}}; };
  Scenario scenario = ideal("broadcast", 3).add_algorithm("turn", {Operation::broadcast}, in_turn);
  scenario.set("collectives.rules", "[{algorithm: turn, protocol: simple}]");
  scenario.set("cluster.faults", "[{nic: 2, speed: 0.5}]");
  CHECK(simulate(scenario).step_time_s() == Approx(6e-3));
  CHECK(simulate(scenario.set("workload.root", "2")).step_time_s() == Approx(12e-3));
}

TEST_CASE("an algorithm may read its group's graph, and name the way round a ring") {
  // Half of 100 MB goes straight to the next rank, and half by the far side: 1 ms at 50 GB/s.
  weft::v1::Graph seen;
  const auto both_ways = [&seen](Operation, const weft::v1::Graph& graph) {
    seen = graph;
    return weft::v1::RoutedPlan{2, {{{{0, 1, 0}, {}}, {{0, 1, 1}, {"router3", "router2"}}}}};
  };
  Scenario scenario =
      ideal("broadcast", 4).add_graph_algorithm("both", {Operation::broadcast}, both_ways);
  scenario.set("cluster.nic_bandwidth", "100GB/s")
      .set("cluster.fabric", "{kind: torus, dimensions: [4], link_bandwidth: 50GB/s}")
      .set("workload", "{kind: collective, op: broadcast, size: 100MB, groups: [0-1]}")
      .set("collectives.rules", "[{algorithm: both}]");
  CHECK(simulate(scenario).step_time_s() == Approx(1e-3));
  CHECK(seen.ranks == std::vector<std::string>{"node0/gpu0", "node1/gpu0"});
  const auto is_ring_link = [](const weft::v1::Link& link) { return link.bytes_per_s == 50e9; };
  CHECK(std::count_if(seen.links.begin(), seen.links.end(), is_ring_link) == 8);
}

TEST_CASE("a wrong plan is refused with the reason") {
  const auto spoiled = [](void (*spoil)(Plan&)) {
    return simulate(gathering(4, [spoil](Operation operation, int n) {
      Plan plan = ring(operation, n);
      spoil(plan);
      return plan;
    }));
  };
  CHECK_THROWS_AS(spoiled([](Plan& plan) { plan = {}; }), InputError);
  CHECK_THROWS_WITH(spoiled([](Plan& plan) { plan.steps.pop_back(); }),
                    says("'mine' on 4 ranks: this is not a correct all_gather: rank 3 ends with"));
  CHECK_THROWS_WITH(spoiled([](Plan& plan) { std::swap(plan.steps[0], plan.steps[1]); }),
                    says("before it has it"));
  CHECK_THROWS_WITH(spoiled([](Plan& plan) { plan.steps[0][0].to = -1; }), says("from 0 to -1"));
  CHECK_THROWS_WITH(spoiled([](Plan& plan) { plan.chunks = 3; }), says("3 chunks do not suit"));
  CHECK_THROWS_WITH(spoiled([](Plan& plan) { plan.chunks = 1 << 30; }), says("the most is"));
  CHECK_THROWS_AS(spoiled([](Plan&) { throw std::range_error("mine"); }), std::range_error);
  CHECK_THROWS_WITH(simulate(gathering(1025, ring)), says("at most 1,024 ranks"));
}

TEST_CASE("an algorithm belongs to its scenario, under a name of its own") {
  Scenario scenario = gathering(4, ring);
  for (const char* name : {"", "auto", "ring", "mine", "a.yaml"}) {
    CHECK_THROWS_AS(scenario.add_algorithm(name, {Operation::all_gather}, ring), InputError);
  }
  CHECK_THROWS_AS(scenario.add_algorithm("other", {}, ring), InputError);
  CHECK_THROWS_AS(scenario.add_algorithm("other", {Operation::reduce}, nullptr), InputError);
  CHECK_THROWS_WITH(simulate(scenario.set("collectives.rules.0.algorithm", "mind")),
                    says("did you mean 'mine'"));
  CHECK_THROWS_WITH(
      simulate(ideal("all_gather", 4).set("collectives.rules", "[{algorithm: mine}]")),
      says("unknown algorithm"));
}

TEST_CASE("threads can simulate one scenario at once") {
  const Scenario scenario = gathering(16, ring);
  std::array<std::future<std::string>, 4> runs;
  for (auto& run : runs) {
    run = std::async(std::launch::async, [&scenario] { return simulate(scenario).json(); });
  }
  const std::string alone = simulate(scenario).json();
  for (auto& run : runs) CHECK(run.get() == alone);
}
