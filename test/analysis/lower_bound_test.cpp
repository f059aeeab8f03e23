// What users are told of bounds, and that nothing beats them.

#include <map>
#include <numeric>
#include <sstream>

#include <fmt/core.h>

#include "core/field.hpp"
#include "test/support/command_line.hpp"
#include "test/support/random_cluster.hpp"
#include "test/support/simulated.hpp"

namespace weft::analysis {
namespace {

constexpr std::string_view torus_cluster =
    "{preset: ideal, gpus: 64, nic_bandwidth: 300GB/s, fabric: {kind: torus, dimensions: [4, 4, "
    "4], "
    "link_bandwidth: 50GB/s}}";
constexpr std::string_view two_sites =
    "{preset: h100, gpus: 2, gpus_per_node: 1, fabric: {kind: graph, switches: [east, west], "
    "links: "
    "[{from: east, to: west, latency: 5ms}, {from: node0/nic0, to: east}, {from: node1/nic0, to: "
    "west}]}}";

/// Runs a command whose last word is followed by the path of a file with this text.
test::Outcome with_file(std::vector<std::string> words, const std::string& text) {
  const test::TemporaryFolder folder;
  words.push_back(folder.write("input.yaml", "version: 1\n" + text));
  return test::weft(std::move(words));
}

test::Outcome run_collective_on(std::string_view cluster, std::string_view rest) {
  return with_file({"run"}, fmt::format("cluster: {}\n{}", cluster, rest));
}

}  // namespace

TEST_CASE("an explanation names the cut, and the links that the choice leaves idle") {
  const test::Outcome outcome = with_file({"collective", "all_reduce", "-b", "1G", "-e", "1G",
                                           "--algorithm", "ring", "--explain", "--cluster"},
                                          fmt::format("cluster: {}", torus_cluster));
  // Each of 64 GPUs sends 2 x 63/64 GiB, at best by 300 GB/s, but in a ring by one link of 50.
  CHECK_THAT(outcome.out, says("the bandwidth lower bound is 7046.43 us"));
  CHECK_THAT(outcome.out,
             says("The tightest cut parts 64 sets, such as rank 0: 126 GiB must cross"));
  CHECK_THAT(outcome.out, says("6.0 times the 7.046 ms that its links allow"));
  CHECK_THAT(outcome.err, says("links stand idle, such as router"));
}

TEST_CASE("an explanation leaves out what is too large to plan", "[slow]") {
  const test::Outcome outcome = test::weft({"collective", "all_gather", "-b", "1G", "-e", "1G",
                                            "--explain", "--cluster", "ideal", "--gpus", "32769"});
  // Each GPU receives 32,768/32,769 GiB at 50 GB/s.
  CHECK_THAT(outcome.out, says("the bandwidth lower bound is 21474.18 us"));
  CHECK_THAT(outcome.out, says("direct is no candidate: an all-to-all over 32,769 ranks"));
  const test::Outcome smaller = test::weft({"collective", "all_gather", "-b", "1G", "-e", "1G",
                                            "--explain", "--cluster", "ideal", "--gpus", "8193"});
  CHECK_THAT(smaller.out, says("direct is no candidate: it is slow to plan"));
}

TEST_CASE("a run says why a main transfer is far above its bound, and is quiet if it is not") {
  const std::string large = "workload: {kind: collective, op: all_reduce, size: 1GiB}\n";
  const std::string ring = "collectives: {rules: [{algorithm: ring}]}";
  CHECK_THAT(run_collective_on(torus_cluster, large + ring).err, says("links stand idle"));

  const test::Outcome near = run_collective_on("{preset: h100, gpus: 64}", large);
  CHECK(near.err.empty());
  CHECK_THAT(near.out, !says("Far above"));
}

TEST_CASE("everyday causes stay out of the text, and add up to the time") {
  const int gpus = GENERATE(8, 64);
  const std::string size = GENERATE("8KiB", "1MiB", "16MiB");
  const std::string scenario = fmt::format(
      "cluster: {{preset: h100, gpus: {}}}\nworkload: {{kind: collective, op: all_reduce, size: "
      "{}}}",
      gpus, size);
  CAPTURE(scenario);
  const test::Outcome text = with_file({"run"}, scenario);
  CHECK(text.err.empty());
  CHECK_THAT(text.out, !says("Far above"));

  const std::string why = test::simulated(scenario).transfers.at(0).far_above_bound;
  CHECK_THAT(why, says("for latency and the GPUs' copy rate"));
  // The first time in the sentence is the whole, and the others are the bound and the causes.
  const std::map<std::string, double> units{{"ps", 1}, {"ns", 1e3}, {"us", 1e6}, {"ms", 1e9}};
  std::vector<double> times;
  std::istringstream words(why);
  for (std::string last, word; words >> word; last = word) {
    if (word.ends_with(',')) word.pop_back();
    if (units.contains(word)) times.push_back(std::stod(last) * units.at(word));
  }
  REQUIRE(times.size() >= 3);
  CHECK(std::reduce(times.begin() + 1, times.end()) == Approx(times.front()).epsilon(0.002));

  const simulation::Result unasked = test::simulated(scenario, {.explain_shortfalls = false});
  CHECK(unasked.transfers.at(0).far_above_bound.empty());
}

TEST_CASE("where latency binds, a run names the hop and the buffer") {
  const std::string send = "workload: {kind: collective, op: sendrecv, size: 1GiB}\n";
  const test::Outcome outcome = run_collective_on(two_sites, send);
  CHECK_THAT(outcome.err, says("latency binds on the hop from node0/gpu0 to node1/gpu0"));
  CHECK_THAT(outcome.err, says("only its 4 MiB buffer in flight (raise collectives.buffer_size)"));
  CHECK(run_collective_on(two_sites, send + "collectives: {buffer_size: 256MiB}").err.empty());
  CHECK_THAT(
      run_collective_on(two_sites, "workload: {kind: collective, op: sendrecv, size: 1MiB}").out,
      says("its longest hop, from node0/gpu0 to node1/gpu0, takes 5"));
}

TEST_CASE("messages that queue for one buffer name it, though each would fit") {
  const test::Outcome outcome = run_collective_on(two_sites, R"(
collectives: {rules: [{channels: 1}]}
workload:
  kind: program
  programs:
    - {ranks: 0, ops: [{repeat: 9, ops: [{send: 4MiB, to: 1, buffered: true}]}]}
    - {ranks: 1, ops: [{repeat: 9, ops: [{receive: 4MiB, from: 0}]}]})");
  // Each fills the buffer for a round trip of a little over 10 ms, and waits for 4 on average.
  CHECK_THAT(outcome.err, says("The rest is 40.") && says("ms behind earlier transfers") &&
                              says("only its 4 MiB buffer in flight"));
  CHECK_THAT(outcome.err, !says("contention"));
}

TEST_CASE("on random graphs, nodes and faults no algorithm on any backend beats the bound") {
  std::mt19937 random(9);
  int candidates = 0;
  for (int trial = 0; trial < 105; ++trial) {
    const std::string cluster = test::random_graph_cluster(random, 8);
    const std::string backend = std::array{"analytical", "flow", "packet"}.at(trial % 3);
    const std::string operation =
        std::array{"all_reduce", "all_gather", "reduce_scatter", "alltoall",
                   "broadcast",  "reduce",     "sendrecv"}
            .at(trial % 7);
    const std::string size = backend == "packet" ? "1M" : "1G";
    CAPTURE(cluster, backend, operation);
    const test::Outcome outcome =
        with_file({"collective", operation, "-b", size, "-e", size, "--backend", backend,
                   "--explain", "--json", "--cluster"},
                  "cluster: " + cluster);
    if (outcome.status != 0) {
      CHECK(outcome.status == 1);
      CHECK_THAT(cluster, says("speed: 0}"));
      continue;
    }
    Value document = outcome.json();
    const Field explanation = Field(document)["explanations"].items().front();
    const double bound = explanation["lower_bound_s"].number(0);
    CHECK(bound > 0);
    for (const Field& candidate : explanation["candidates"].items()) {
      CAPTURE(candidate["algorithm"].text(), candidate["protocol"].text());
      CHECK(candidate["time_s"].number(0) >= bound * (1 - 1e-6));
      ++candidates;
    }
  }
  CHECK(candidates > 400);
}

}  // namespace weft::analysis
