#include <fmt/core.h>

#include "collectives/best/layouts.hpp"
#include "collectives/plan/price.hpp"
#include "test/collectives/bench.hpp"

namespace weft::collectives {

TEST_CASE("best is as quick as any algorithm, protocol and power of two of channels") {
  for (const char* cluster :
       {"{preset: h100, gpus: 8}", "{preset: a100, gpus: 24, nics_per_node: 4}",
        "{preset: b200, gpus: 16, faults: [{nic: 1, speed: 0.1}], fabric: {sharp: true}}",
        "{preset: h100, gpus: 12, gpus_per_node: 1, fabric: {kind: torus}}"}) {
    test::Bench bench(cluster, "{library: best}");
    bench.planner.expect_calls_back_to_back();
    for (const Collective& call : {Collective{Operation::all_reduce, 64_KiB},
                                   {Operation::all_reduce, 1_GiB},
                                   {Operation::all_gather, 16_MiB},
                                   {Operation::alltoall, 1_MiB}}) {
      Time least = Time::never();
      for (const Algorithm* algorithm : all_algorithms()) {
        for (const Protocol protocol : all_protocols) {
          if (why_not(*algorithm, bench.world.team, call.operation, protocol)) continue;
          for (int channels = 1; channels <= most_channels; channels *= 2) {
            const Load load =
                bench.planner.plan(bench.world, call, {algorithm, protocol, channels});
            least = std::min(least, load.time_alone());
          }
        }
      }
      CAPTURE(cluster, to_string(call.operation), call.size);
      CHECK(bench.planner.plan(bench.world, call).time_alone() / least < 1 + 1e-4);
    }
  }
}

TEST_CASE("a pattern that is scaled to more channels takes as long as one laid out for them") {
  test::Bench bench("{preset: h100, gpus: 24, fabric: {sharp: true, ports_per_leaf: 8}}");
  const Team& team = bench.world.team;
  PatternBuilder builder(bench.fabric);
  for (const Operation operation : {Operation::all_reduce, Operation::all_gather}) {
    const Collective collective{operation, 64_MiB};
    for (const Algorithm* algorithm : all_algorithms()) {
      if (why_not(*algorithm, team, operation, Protocol::simple)) continue;
      Layouts layouts;
      for (const int channels : {16, 64, 8, 3}) {
        CAPTURE(algorithm->name(), channels);
        const Call call{team, collective, channels};
        const auto& outlines =
            layouts.of(std::array{&team}, *algorithm, collective, channels, builder);
        const Load scaled = price_pattern(outlines.front().pattern, *algorithm,
                                          {call, Protocol::simple, bench.settings.profile});
        const Load laid =
            bench.planner.plan(bench.world, collective, {algorithm, Protocol::simple, channels});
        CHECK(scaled.time_alone() / laid.time_alone() == Approx(1));
      }
    }
  }
}

TEST_CASE("no algorithm sends LL's lines through a host faster than 39 GB/s") {
  test::Bench bench(
      "{preset: h100, gpus: 4, gpus_per_node: 1, nics_per_node: 8, pcie_bandwidth: 900GB/s}");
  for (const Operation operation :
       {Operation::all_gather, Operation::broadcast, Operation::alltoall}) {
    for (const Algorithm* algorithm : all_algorithms()) {
      if (why_not(*algorithm, bench.world.team, operation, Protocol::ll)) continue;
      CAPTURE(algorithm->name(), to_string(operation));
      // Some rank sends at least three quarters of the buffer.
      const Load load =
          bench.planner.plan(bench.world, {operation, 1_GiB}, {algorithm, Protocol::ll, 64});
      CHECK(load.time_alone() >= transfer_time(768_MiB, 39_GBps));
    }
  }
}

TEST_CASE("under best a rule fixes what it names, and the rest is still chosen by time") {
  const Collective call{Operation::all_reduce, 1_GiB};
  const std::string cluster = "{preset: h100, gpus: 16}";
  test::Bench best(cluster, "{library: best, rules: [{algorithm: tree}]}");
  test::Bench nccl(cluster, "{rules: [{algorithm: tree}]}");
  const Load load = best.planner.plan(best.world, call);
  CHECK(load.choice.algorithm->name() == "tree");
  CHECK(load.time_alone() < nccl.planner.plan(nccl.world, call).time_alone());

  test::Bench narrow(cluster, "{library: best, rules: [{protocol: ll, channels: 3}]}");
  const Choice choice = narrow.planner.choose(narrow.world, call);
  CHECK((choice.protocol == Protocol::ll && choice.channels == 3));
}

TEST_CASE("groups that run together do not each count on the whole fabric") {
  // Alone, a row of a 4 x 4 torus can borrow the other rows' links, and use all four ports. When
  // all four rows run, each has its own two: 3/4 of 400 MB over 100 GB/s.
  test::Bench bench(
      "{preset: ideal, gpus: 16, nic_bandwidth: 200GB/s, fabric: {kind: torus, dimensions: [4, 4], "
      "link_bandwidth: 50GB/s}}");
  const Collective call{Operation::all_gather, 400'000'000_B};
  std::vector<Communicator> rows = bench.planner.open_together(
      {{"a", {0, 1, 2, 3}}, {"b", {4, 5, 6, 7}}, {"c", {8, 9, 10, 11}}, {"d", {12, 13, 14, 15}}});
  Communicator alone = bench.planner.open("row", {0, 1, 2, 3});
  CHECK(bench.planner.plan(alone, call).time_alone() / 1_ms == Approx(1.5).epsilon(0.01));
  for (Communicator& row : rows) {
    const Load load = bench.planner.plan(row, call);
    CHECK(load.time_alone() / 1_ms == Approx(3));
    CHECK(load.choice.algorithm->name() != "synthesized");
  }
}

}  // namespace weft::collectives
