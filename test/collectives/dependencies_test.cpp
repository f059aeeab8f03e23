// Schedules run by their dependencies, in slices.

#include <algorithm>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "test/collectives/bench.hpp"
#include "test/collectives/schedules.hpp"

namespace weft::collectives {
namespace {

using test::Sends;

/// A list is cut into slices of one slot. This is the time of one on a link of 50 GB/s.
constexpr Bytes slot = 512_KiB;
constexpr double slot_us = 524'288 / 50e3;

std::string ideal_cluster(int ranks) {
  return fmt::format("{{preset: ideal, gpus: {}}}", ranks);
}

/// In microseconds. A text that begins with '<' is XML.
double time_file(const std::string& cluster, const std::string& text, const Collective& collective,
                 const std::string& rule = "", const std::string& profile = "{}") {
  const test::TemporaryFolder folder;
  const std::string path = folder.write(text[0] == '<' ? "a.xml" : "a.yaml", text);
  test::Bench bench(
      cluster, fmt::format("{{rules: [{{algorithm: '{}'{}}}], profile: {}}}", path, rule, profile));
  return bench.planner.plan(bench.world, collective).time_alone() / 1_us;
}

/// On ideal links, but with real slices, each of which then takes `latency_us` to arrive.
double time_sliced(int ranks, const std::string& text, const Collective& collective,
                   double latency_us) {
  return time_file(
      ideal_cluster(ranks), text, collective,
      text[0] == '<' ? "" : ", protocol: simple, channels: 1",
      fmt::format("{{generation: hopper, infiniband: {{latency: {}us}}}}", latency_us));
}

Sends chain_of(int ranks) {
  Sends chain{"broadcast", ranks, 1, {}};
  for (int rank = 1; rank < ranks; ++rank) chain.sends.push_back({rank, rank - 1, rank, 0});
  return chain;
}

Sends binomial_tree(int ranks) {
  Sends tree{"broadcast", ranks, 1, {}};
  for (int reached = 1; reached < ranks; reached *= 2) {
    for (int rank = 0; rank < reached; ++rank) {
      tree.sends.push_back({reached, rank, rank + reached, 0});
    }
  }
  return tree;
}

/// An all-gather on two groups of four: each rank swaps with its like, then floods its own group.
Sends two_stages() {
  Sends stages{"all_gather", 8, 8, {}};
  for (int rank = 0; rank < 8; ++rank) {
    stages.sends.push_back({0, rank, rank ^ 4, rank});
    for (const int other : {1, 2, 3}) {
      for (const int chunk : {rank, rank ^ 4})
        stages.sends.push_back({1, rank, rank ^ other, chunk});
    }
  }
  return test::in_step_order(stages);
}

/// NCCL's ring all-reduce, once on each of several channels.
std::string msccl_rings(int n, int instances, const std::string& protocol) {
  std::string text =
      fmt::format("<algo proto='{}' coll='allreduce' inplace='1' ngpus='{}' nchunksperloop='{}'>",
                  protocol, n, n * instances);
  for (int rank = 0; rank < n; ++rank) {
    text += fmt::format("<gpu id='{}'>", rank);
    for (int ring = 0; ring < instances; ++ring) {
      text += fmt::format("<tb id='{0}' chan='{0}' send='{1}' recv='{2}'>", ring, (rank + 1) % n,
                          (rank + n - 1) % n);
      std::vector<std::string> types{"s"};
      types.resize(n - 1, "rrs");
      types.emplace_back("rrcs");
      types.resize(2 * n - 2, "rcs");
      types.emplace_back("r");
      for (int step = 0; const std::string& type : types) {
        text += test::msccl_step(step, type, ring * n + (rank + 2 * n - step) % n);
        ++step;
      }
      text += "</tb>";
    }
    text += "</gpu>";
  }
  return text + "</algo>";
}

/// Rank 1 sends its data, and waits for the sum.
std::string msccl_round_trip() {
  return "<algo proto='Simple' coll='allreduce' inplace='1' ngpus='2' nchunksperloop='1'>"
         "<gpu id='0'><tb id='0' send='1' recv='1' chan='0'>" +
         test::msccl_step(0, "rrcs", 0) +
         "</tb></gpu><gpu id='1'><tb id='0' send='0' recv='0' chan='0'>" +
         test::msccl_step(0, "s", 0) + test::msccl_step(1, "r", 0) + "</tb></gpu></algo>";
}

}  // namespace

TEST_CASE("slices follow each other along a chain, and each is stored before it is forwarded") {
  const int slices = GENERATE(1, 2, 40);
  // The first slice makes five hops, and each of the others comes one slice later.
  const double by_hand = 5 * (slot_us + 2) + (slices - 1) * slot_us;
  CHECK(time_sliced(6, as_list(chain_of(6)), {Operation::broadcast, slot * slices}, 2) ==
        Approx(by_hand));
  CHECK(test::SliceOracle(chain_of(6).sends, {6, slices, slot_us, 2}).seconds() == Approx(by_hand));
}

TEST_CASE("a binomial tree takes its depth for one slice, and its root's load for many") {
  const std::string tree = as_list(binomial_tree(8));
  // The root serves ranks 1, 2 and 4 in turn; rank 7 is three hops away, by ranks 1 and 3.
  CHECK(time_sliced(8, tree, {Operation::broadcast, slot}, 2) == Approx(3 * (slot_us + 2)));
  const double many = time_sliced(8, tree, {Operation::broadcast, slot * 40}, 2);
  CHECK(many == Approx(3 * (slot_us + 2) + 39 * 3 * slot_us));
  // The oracle's root serves all three at once, so its last slice has three slices' way to go.
  CHECK(many == Approx(test::SliceOracle(binomial_tree(8).sends, {8, 40, slot_us, 2}).seconds())
                    .epsilon(0.03));
}

TEST_CASE("the stages of a hierarchy overlap") {
  const std::string nodes = "{preset: ideal, gpus: 8, gpus_per_node: 4, nvlink_bandwidth: 300GB/s}";
  // A NIC carries one shard of 50 MB in 1 ms, and NVLink six in the same millisecond.
  CHECK(time_file(nodes, as_list(two_stages()), {Operation::all_gather, Bytes(400'000'000)}) ==
        Approx(1000));
  // With one port for each rank, that carries seven shards, and is never idle.
  const double flat = time_sliced(8, as_list(two_stages()), {Operation::all_gather, slot * 64}, 2);
  CHECK(flat == Approx(7 * 8 * slot_us + 2));
  CHECK(flat ==
        Approx(test::SliceOracle(two_stages().sends, {8, 8, slot_us, 2}).seconds()).epsilon(0.01));
}

TEST_CASE("a step does not wait for earlier steps that bring it nothing") {
  // Four steps, but each chunk makes only two hops.
  const Sends apart{"broadcast", 3, 2, {{0, 0, 1, 0}, {1, 1, 2, 0}, {2, 0, 2, 1}, {3, 2, 1, 1}}};
  CHECK(time_sliced(3, as_list(apart), {Operation::broadcast, 2_B}, 100) ==
        Approx(200).epsilon(1e-4));
}

TEST_CASE("a thread block that waits for an answer does so in every loop") {
  // A loop is two slices of two slots. The second leaves after four slots' time, and is back after
  // two more and two latencies.
  CHECK(time_sliced(2, msccl_round_trip(), {Operation::all_reduce, 2_MiB * 10}, 5) ==
        Approx(10 * (6 * slot_us + 2 * 5)));
  // A list has no such order, so only its first slice waits.
  const Sends star{"all_reduce", 2, 1, {{0, 1, 0, 0, true}, {1, 0, 1, 0}}};
  CHECK(time_sliced(2, as_list(star), {Operation::all_reduce, 2_MiB * 10}, 5) ==
        Approx(41 * slot_us + 2 * 5));
}

TEST_CASE("random forests take as long as a simulation of every slice") {
  const auto seed = static_cast<unsigned>(GENERATE(range(0, 8)));
  const auto [op, operation] = GENERATE(table<std::string, Operation>(
      {{"all_gather", Operation::all_gather}, {"all_reduce", Operation::all_reduce}}));
  const int ranks = 4 + static_cast<int>(seed % 3);
  const Sends forest = test::random_forest(op, ranks, seed);
  const auto ratio = [&, kind = operation](int slices, double latency_us) {
    return time_sliced(ranks, as_list(forest), {kind, slot * slices * ranks}, latency_us) /
           test::SliceOracle(forest.sends, {ranks, slices, slot_us, latency_us}).seconds();
  };
  CAPTURE(seed, op);
  // Where latency is all, the critical path is exact. Weft lets messages take a link in turn and
  // the oracle lets them share it, which matters less with each slice.
  CHECK(ratio(1, 5000) == Approx(1).margin(0.005));
  CHECK(ratio(1, 2) == Approx(1).margin(0.25));
  CHECK(ratio(16, 2) == Approx(1).margin(0.1));
}

TEST_CASE("random MSCCL programs take as long as a simulation of every slice") {
  const auto seed = static_cast<unsigned>(GENERATE(range(0, 8)));
  const int ranks = 4 + static_cast<int>(seed % 3);
  const Sends forest = test::random_forest("all_gather", ranks, seed);
  const int loops = GENERATE(1, 8);
  CAPTURE(seed, loops);
  const double ratio =
      time_sliced(ranks, as_msccl(forest), {Operation::all_gather, 2_MiB * loops * ranks}, 2) /
      test::SliceOracle(forest.sends, {ranks, 2 * loops, 2 * slot_us, 2, true}).seconds();
  CHECK(ratio == Approx(1).margin(loops == 1 ? 0.25 : 0.05));
}

TEST_CASE("on ideal links a forest takes its busiest link's time, as a list or as MSCCL") {
  const auto seed = static_cast<unsigned>(GENERATE(range(0, 4)));
  const Sends forest = test::random_forest("all_gather", 12, seed);
  std::vector<int> sent(12);
  for (const test::Send& send : forest.sends) ++sent[send.from];
  // Every rank receives 11 shards of 1 ms each, and some rank sends at least as many.
  const Collective gather{Operation::all_gather, Bytes(50'000'000) * 12};
  CHECK(time_file(ideal_cluster(12), as_list(forest), gather) ==
        Approx(1000 * std::ranges::max(sent)));
  CHECK(time_file(ideal_cluster(12), as_msccl(forest), gather) ==
        Approx(1000 * std::ranges::max(sent)));
}

TEST_CASE("a throughput-optimal all-gather reaches its generator's figure") {
  const auto path = test::shared_file("data/msccl/forestcoll_2x8_allgather.xml");
  if (!path) return;
  test::Bench bench(
      "{preset: ideal, gpus: 16, gpus_per_node: 8, nvlink_bandwidth: 300GB/s, nic_bandwidth: "
      "25GB/s}",
      "{rules: [{algorithm: '" + *path + "'}]}");
  // The busiest NVLink carries 14 of the 16 shards: 3.13 ms.
  CHECK(bench.planner.plan(bench.world, {Operation::all_gather, 1_GiB}).time_alone().seconds() ==
        Approx((1_GiB).real() * 14 / 16 / 300e9));
}

TEST_CASE("MSCCL's rings take as long as NCCL's with as many channels") {
  const std::string cluster = GENERATE("{preset: h100, gpus: 8}", "{preset: ideal, gpus: 8}");
  const std::string protocol = GENERATE("ll", "ll128", "simple");
  test::Bench bench(cluster,
                    "{rules: [{algorithm: ring, channels: 4, protocol: " + protocol + "}]}");
  for (const Bytes size : {1_KiB, 1_MiB, 1_GiB}) {
    const Collective collective{Operation::all_reduce, size};
    CHECK(time_file(cluster, msccl_rings(8, 4, protocol), collective) ==
          Approx(bench.planner.plan(bench.world, collective).time_alone() / 1_us).epsilon(0.01));
  }
}

TEST_CASE("each of an MSCCL file's connections has one buffer, unless a rule forces channels") {
  // A flood on four ranks has three sending thread blocks on each. One of them sends 64 MiB, 4 MiB
  // in each round trip of 2 ms.
  Sends flood{"all_gather", 4, 4, {}};
  for (int rank = 0; rank < 4; ++rank) {
    for (const int other : {1, 2, 3}) flood.sends.push_back({0, rank, rank ^ other, rank});
  }
  const auto time = [&](const std::string& rule) {
    return time_file(ideal_cluster(4), as_msccl(flood), {Operation::all_gather, 256_MiB}, rule,
                     "{infiniband: {latency: 1ms}}");
  };
  CHECK(time("") == Approx(16 * 2000 + 1000));
  CHECK(time(", channels: 6") == Approx(8 * 2000 + 1000));
}

TEST_CASE("an MSCCL file runs from minBytes to maxBytes, and later rules run elsewhere") {
  const test::TemporaryFolder folder;
  const auto chosen = [&](const std::string& attributes, Bytes size) {
    const std::string path =
        folder.write("a.xml", as_msccl(test::random_forest("all_gather", 4, 0), attributes));
    test::Bench bench(ideal_cluster(4), "{rules: [{algorithm: '" + path +
                                            "'}, {max_size: 1KiB, algorithm: halving_doubling}]}");
    return std::string(
        bench.planner.choose(bench.world, {Operation::all_gather, size}).algorithm->name());
  };
  const std::string range = "minBytes='1024' maxBytes='4096'";
  CHECK(chosen(range, 1023_B) == "halving_doubling");
  CHECK(chosen(range, 1024_B) == "a.xml");
  CHECK(chosen(range, 4096_B) == "a.xml");
  CHECK(chosen(range, 4097_B) == "ring");
  CHECK(chosen("minBytes='1024' maxBytes='0'", 8_GiB) == "a.xml");
  CHECK(chosen("", 8_GiB) == "a.xml");
  CHECK_THROWS_WITH(chosen("minBytes='9' maxBytes='8'", 8_B), says("maxBytes is below minBytes"));
  CHECK_THROWS_WITH(chosen("minBytes='1K'", 8_B), says("minBytes must be a whole number"));
}

}  // namespace weft::collectives
