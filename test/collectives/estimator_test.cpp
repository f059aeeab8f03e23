// NCCL's estimates, worked out by hand from its tables, and the choices that follow from them.

#include <fmt/core.h>

#include "collectives/algorithms/rooted.hpp"
#include "collectives/nccl/tuner.hpp"
#include "test/collectives/bench.hpp"

namespace weft::collectives {
namespace {

/// In microseconds, or zero if NCCL has none.
double estimate_on(const std::string& cluster, const Collective& call, std::string_view algorithm,
                   Protocol protocol = Protocol::simple) {
  const test::Bench bench(cluster);
  const auto estimate = nccl_estimate(bench.world.team, call, *find_algorithm(algorithm), protocol,
                                      bench.settings.profile);
  return estimate.value_or(Time()) / 1_us;
}

/// The microseconds that `size` takes at so many GB/s.
double at_rate(Bytes size, double rate) {
  return size.real() / (1000 * rate);
}

struct Outcome {
  std::string choice;
  Time time;  // as nccl-tests would print it
};

Outcome outcome_on(const std::string& cluster, const Collective& call,
                   const std::string& collectives = "{}") {
  test::Bench bench(cluster, collectives);
  const Load load = bench.planner.plan(bench.world, call);
  return {fmt::format("{} {}", load.choice.algorithm->name(), to_string(load.choice.protocol)),
          load.time_alone() -
              algorithms::overlap_between_calls(bench.world.team, load, bench.settings.profile)};
}

}  // namespace

TEST_CASE("NCCL's estimates in one node") {
  const std::string node = "{preset: h100, gpus: 8}";
  const Collective call{Operation::all_reduce, 1_GiB};
  // The search finds 12 paths of 30 GB/s, and a ring takes 14 steps of an eighth each.
  CHECK(estimate_on(node, call, "ring") == Approx(8.4 + 14 * 3.4 + at_rate(1_GiB, 360.0 * 8 / 14)));
  CHECK(estimate_on(node, call, "ring", Protocol::ll) ==
        Approx(6.6 + 14 * 0.6 + at_rate(1_GiB, 141.0 * 8 / 14)));
  // Eight heads have 40 GB/s each, of which 0.85 x 7/8 counts, in both directions at once.
  CHECK(estimate_on(node, call, "nvls") ==
        Approx(25 + at_rate(1_GiB, 8 * 40 * 0.85 * 7 / 8 * 2 * 8 / 14)));
  // All the paths have one order, so a broadcast is charged a single hop.
  CHECK(estimate_on(node, {Operation::broadcast, 1_GiB}, "ring") ==
        Approx(8.4 + 3.4 + at_rate(1_GiB, 360)));
  CHECK(estimate_on("{preset: h100, gpus: 8, nvlink: none}", call, "ring", Protocol::ll128) == 0);
}

TEST_CASE("NCCL's estimates across nodes") {
  const std::string nodes = "{preset: b200, gpus: 128}";
  const Collective call{Operation::all_reduce, 16_MiB};
  // Eight paths of 48 GB/s. Of the 254 steps, 30 cross the network.
  CHECK(estimate_on(nodes, call, "ring") ==
        Approx(1.4 * (8.4 + 224 * 3.4 + 30 * 14) + at_rate(16_MiB, 384.0 * 128 / 254)));
  // A tree's path is trusted with 20 GB/s, less for being unbalanced and for this size.
  CHECK(estimate_on(nodes, call, "tree", Protocol::ll128) ==
        Approx(14 + 2 * (7 * 1.25 + 4 * 8.5) + at_rate(16_MiB, 8 * 20.0 / 2 * 0.85 * 0.9)));
  CHECK(estimate_on(nodes, call, "nvls_tree") ==
        Approx(25 + 2 * 4 * 20.9 + at_rate(16_MiB, 8 * 43.8 * 128 / 254 * 0.7)));

  // That makes NVLSTree the choice, by 12%. It does take about as long as the tree.
  const Outcome chosen = outcome_on(nodes, call);
  CHECK(chosen.choice == "nvls_tree simple");
  CHECK(chosen.time / outcome_on(nodes, call, "{rules: [algorithm: tree]}").time ==
        Approx(1).margin(0.25));
}

TEST_CASE("racks of unequal sizes do not make NCCL trust a tree more") {
  // In both, every GPU has a NIC of its own, and the mean rack has 64.
  const Collective call{Operation::all_reduce, 1_GiB};
  CHECK(estimate_on("{preset: gb200, gpus: 128}", call, "tree") ==
        Approx(estimate_on("{preset: gb200, gpus: 128, nodes_per_domain: 16}", call, "tree")));
}

TEST_CASE("a tree over unequal nodes waits for the network") {
  // The deepest rank of the first tree is in the root's node, seven hops down, and the other node's
  // is only four. The sum still has to cross the network once each way.
  const auto with_latency = [](int microseconds) {
    return outcome_on("{preset: h100, gpus: 12}", {Operation::all_reduce, 8_B},
                      fmt::format("{{rules: [algorithm: tree], profile: {{infiniband: "
                                  "{{latency: {}us}}}}}}",
                                  microseconds))
        .time;
  };
  CHECK((with_latency(200) - with_latency(100)) / 200_us == Approx(1));
}

TEST_CASE("above 32 ranks in a domain, NVLS runs only all-reduce") {
  const Operation operation = GENERATE(Operation::all_gather, Operation::reduce_scatter);
  CHECK(outcome_on("{preset: gb200, gpus: 32}", {operation, 256_KiB}).choice == "nvls simple");

  const std::string rack = "{preset: gb200, gpus: 64}";
  const Outcome ring = outcome_on(rack, {operation, 1_MiB});
  CHECK(ring.choice == "ring ll");
  // 8 us to launch, 63 hops of 1.2 us, and 256 KiB on each of four channels at 10.8 GB/s.
  CHECK(ring.time / 110_us == Approx(1).margin(0.05));
  CHECK_THROWS_WITH(outcome_on(rack, {operation, 1_MiB}, "{rules: [algorithm: nvls]}"),
                    says("more than 32 ranks"));
  CHECK(outcome_on(rack, {Operation::all_reduce, 1_MiB}).choice == "nvls simple");
}

TEST_CASE("NVLS can run on two GPUs, where it loses to the ring") {
  const std::string pair = "{preset: h100, gpus: 2}";
  const Collective call{Operation::all_reduce, 1_GiB};
  const Outcome nvls = outcome_on(pair, call, "{rules: [algorithm: nvls]}");
  const Outcome ring = outcome_on(pair, call);
  CHECK(nvls.choice == "nvls simple");
  CHECK(ring.choice == "ring simple");
  // Each GPU sends the buffer and then its half of the sum, at five sixths of 450 GB/s. In a ring
  // it sends two halves.
  CHECK(nvls.time / 1_us == Approx(1.5 * at_rate(1_GiB, 375)).epsilon(0.03));
  CHECK(nvls.time > ring.time);
}

TEST_CASE("faster NVLink moves a reduce to Simple sooner, at a small cost") {
  const auto rack = [](int rate) {
    return fmt::format("{{preset: gb200, gpus: 12, nvlink_bandwidth: {}GB/s}}", rate);
  };
  // NCCL holds LL to 282 GB/s whatever the links, so it expects 14.6 us. Of Simple it expects
  // 11.8 us and the bytes: 14.7 us in all at 720 GB/s, and 13.3 us at twice that.
  const Collective call{Operation::reduce, 2_MiB};
  const Outcome usual = outcome_on(rack(900), call);
  const Outcome doubled = outcome_on(rack(1800), call);
  CHECK(usual.choice == "ring ll");
  CHECK(doubled.choice == "ring simple");
  // Simple adds its setup and one fence, each under 5 us.
  CHECK(doubled.time < usual.time + 10_us);
}

TEST_CASE("an all-reduce over many domains is never quicker than in one of them") {
  const int nodes = GENERATE(2, 4, 8, 18);
  const auto racks = [nodes](int count) {
    return test::Bench(
        fmt::format("{{preset: gb200, gpus: {}, nodes_per_domain: {}}}", 4 * nodes * count, nodes));
  };
  test::Bench part = racks(1);
  test::Bench whole = racks(GENERATE(2, 8));
  for (const Bytes size : {64_MiB, 1_GiB, 16_GiB}) {
    CAPTURE(nodes, whole.world.team.size(), size);
    const Collective call{Operation::all_reduce, size};
    CHECK(whole.planner.plan(whole.world, call).time_alone() >=
          part.planner.plan(part.world, call).time_alone());
  }
}

TEST_CASE("NCCL 2.29.2 expects less of LL128 on Blackwell") {
  // On four GPUs Simple is 28.8 us + S / 480 GB/s, or 46.3 us. LL128 is 25.4 us and the bytes on 16
  // paths: 45.1 us at 40 GB/s each, and 48.2 us at the older 34.5.
  const std::string node = "{preset: b200, gpus: 4}";
  const Collective call{Operation::all_reduce, 8_MiB};
  CHECK(outcome_on(node, call).choice == "ring ll128");
  CHECK(outcome_on(node, call, "{profile: {nccl_release: 2.29.2}}").choice == "ring simple");
}

}  // namespace weft::collectives
