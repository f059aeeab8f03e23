// AMD's nodes: rings and all pairs on the xGMI mesh, and what RCCL chooses.

#include <fmt/core.h>

#include "collectives/algorithms/registry.hpp"
#include "collectives/nccl/tuner.hpp"
#include "core/text.hpp"
#include "test/collectives/bench.hpp"

namespace weft::collectives {
namespace {

std::string amd(const char* preset, int gpus) {
  return fmt::format("{{preset: {}, gpus: {}}}", preset, gpus);
}

/// "ring simple".
std::string rccl_runs(const std::string& cluster, Operation operation, Bytes size) {
  test::Bench bench(cluster);
  const Choice choice = bench.planner.choose(bench.world, {operation, size});
  return fmt::format("{} {}", choice.algorithm->name(), to_string(choice.protocol));
}

/// The time on the tightest link of a large all-reduce, at three quarters of xGMI's rate.
double seconds_on_xgmi(int gpus) {
  test::Bench bench(amd("mi300x", gpus), "{profile: {nvlink_efficiency: 0.75}}");
  const Load load = bench.planner.plan(bench.world, {Operation::all_reduce, 4'800'000'000_B});
  REQUIRE(load.choice.algorithm == &algorithms::ring());
  const LoadPhase& phase = load.phases.front();
  return transfer_time(phase.bytes, phase.alone.rate).seconds();
}

}  // namespace

TEST_CASE("a ring on the xGMI mesh has only the links among its own GPUs") {
  // Each GPU sends 2(n - 1)/n of 4.8 GB over n - 1 links of 48 GB/s, so the time is 0.2 s / n:
  // a pair takes four times as long as all eight.
  for (const int gpus : {2, 4, 8}) CHECK(seconds_on_xgmi(gpus) == Approx(0.2 / gpus));
}

TEST_CASE("across nodes the faster mesh is no slower") {
  const auto time = [](const char* preset) {
    test::Bench bench(amd(preset, 32));
    return bench.planner.plan(bench.world, {Operation::all_reduce, 8_GiB}).time_alone();
  };
  CHECK(time("mi355x") <= time("mi300x"));
}

TEST_CASE("all pairs takes two hops, and an eighth of the buffer on each link in each") {
  test::Bench bench(amd("mi300x", 8),
                    "{profile: {launch: 10us, channel_start: 0, ll_hop: 1us, ll_rate: unlimited, "
                    "p2p_efficiency: 0.5}}");
  const Load load = bench.planner.plan(bench.world, {Operation::all_reduce, 128'000_B});
  CHECK(load.choice.algorithm == &algorithms::all_pairs());
  // LL's flags leave half of half of 64 GB/s, at which 16 kB take 1 us.
  CHECK(load.time_alone() / 1_us == Approx(10 + 2 * (1 + 1)));
}

TEST_CASE("all pairs needs a link between every two ranks") {
  for (const char* cluster :
       {"{preset: h100, gpus: 8}", "{preset: l40s, gpus: 4}", "{preset: mi300x, gpus: 16}",
        "{preset: mi300x, gpus: 8, faults: [{link: [node0/gpu0, node0/gpu5], "
        "speed: 0}]}"}) {
    test::Bench bench(cluster);
    CAPTURE(cluster);
    CHECK(algorithms::all_pairs().obstacle(bench.world.team).has_value());
    const Choice choice = bench.planner.choose(bench.world, {Operation::all_reduce, 1_MiB});
    CHECK(choice.algorithm != &algorithms::all_pairs());
  }
}

TEST_CASE("in one node RCCL goes straight to each peer up to a size, on all eight GPUs") {
  const std::string node = amd("mi300x", 8);
  CHECK(rccl_runs(node, Operation::all_reduce, 512_B) == "ring ll");  // too small for 256 chunks
  CHECK(rccl_runs(node, Operation::all_reduce, 256_KiB) == "all_pairs ll");
  CHECK(rccl_runs(node, Operation::all_reduce, 16_MiB) == "all_pairs simple");
  CHECK(rccl_runs(node, Operation::all_reduce, 32_MiB) == "ring simple");
  CHECK(rccl_runs(amd("mi300x", 4), Operation::all_reduce, 16_MiB) == "ring simple");
  // The limit of a direct all-gather is 4 MiB, and 8 MiB on the newer GPU.
  CHECK(rccl_runs(node, Operation::all_gather, 4_MiB) == "direct simple");
  CHECK(rccl_runs(node, Operation::all_gather, 8_MiB) == "ring simple");
  CHECK(rccl_runs(amd("mi355x", 8), Operation::all_gather, 8_MiB) == "direct simple");
}

TEST_CASE("RCCL's estimates follow its own tables") {
  const auto expected = [](int gpus, const Algorithm& algorithm, Protocol protocol, Bytes size) {
    test::Bench bench(amd("mi300x", gpus));
    return nccl_estimate(bench.world.team, {Operation::all_reduce, size}, algorithm, protocol,
                         bench.settings.profile);
  };
  // 17 us and 14 hops of 2.1; seven links of 48 GB/s carry 14/8 of 192 MB in 1,000 us.
  CHECK(expected(8, algorithms::ring(), Protocol::simple, 192'000'000_B).value_or(Time()) / 1_us ==
        Approx(17 + 14 * 2.1 + 1000));
  // Up and down 7 hops of 0.9 us and one of 10.5, after 12 us. Eight bytes add next to nothing.
  CHECK(expected(16, algorithms::tree(), Protocol::ll, 8_B).value_or(Time()) / 1_us ==
        Approx(12 + 2 * (7 * 0.9 + 10.5)).margin(0.01));
  CHECK_FALSE(expected(8, algorithms::tree(), Protocol::simple, 1_GiB));
}

TEST_CASE("across nodes RCCL takes its protocol from a table of sizes") {
  const auto protocol = [](const char* preset, int gpus, Operation operation, Bytes size) {
    return std::string(split(rccl_runs(amd(preset, gpus), operation, size), ' ').back());
  };
  CHECK(protocol("mi300x", 16, Operation::all_reduce, 512_KiB) == "ll");
  CHECK(protocol("mi355x", 16, Operation::all_reduce, 512_KiB) == "ll128");
  // LL128 ends at 4.4 MB on two nodes, and at 3.8 times that on more.
  CHECK(protocol("mi300x", 16, Operation::all_reduce, 8_MiB) == "simple");
  CHECK(protocol("mi300x", 32, Operation::all_reduce, 8_MiB) == "ll128");
  // A reduce-scatter goes by the shard: 2 MiB is within 3,136 KiB, and 4 MiB is not.
  CHECK(protocol("mi300x", 16, Operation::reduce_scatter, 32_MiB) == "ll128");
  CHECK(protocol("mi300x", 16, Operation::reduce_scatter, 64_MiB) == "simple");
}

TEST_CASE("RCCL is the library of AMD's presets, and of no others") {
  for (const char* preset : {"mi300x", "mi325x", "mi355x"}) {
    const test::Bench bench(amd(preset, 8));
    CHECK(bench.settings.library == Library::rccl);
    CHECK(bench.document.find("collectives")->find("library")->text() == "rccl");
    CHECK(bench.planner.warnings().empty());
  }
  CHECK_THAT(join(test::Bench(amd("mi300x", 8), "{library: nccl}").planner.warnings()),
             says("is RCCL"));
  CHECK_THROWS_WITH(test::Bench("{preset: h100, gpus: 8}", "{library: rccl}"),
                    says("only on AMD's GPUs"));
}

TEST_CASE("RCCL's tree shrinks its chunks, so that it has no cliff where it turns to Simple") {
  test::Bench bench("{preset: mi300x, gpus: 64}");
  const auto time = [&](Bytes size) {
    return bench.planner.plan(bench.world, {Operation::all_reduce, size}).time_alone();
  };
  for (Bytes size = 8_MiB; size < 256_MiB; size = size * 2)
    CHECK(time(size * 2) / time(size) < 2.2);
}

}  // namespace weft::collectives
