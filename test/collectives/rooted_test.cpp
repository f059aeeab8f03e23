#include "collectives/algorithms/rooted.hpp"

#include <fmt/core.h>

#include "test/collectives/bench.hpp"

namespace weft::collectives {
namespace {

/// What nccl-tests would print.
Time back_to_back(test::Bench& bench, const Collective& collective) {
  const Load load = bench.planner.plan(bench.world, collective);
  return load.time_alone() -
         algorithms::overlap_between_calls(bench.world.team, load, bench.settings.profile);
}

/// Links as on `ideal`, but with NCCL's chunks, on one channel.
test::Bench plain_chain(const std::string& cluster, const std::string& protocol,
                        const std::string& buffer = "4MiB") {
  return test::Bench(cluster, fmt::format("{{profile: {{generation: hopper}}, buffer_size: {}, "
                                          "rules: [{{protocol: {}, channels: 1}}]}}",
                                          buffer, protocol));
}

}  // namespace

TEST_CASE("a chain passes on whole slots under Simple, and lines under LL") {
  const Operation operation = GENERATE(Operation::broadcast, Operation::reduce);
  const std::string node = "{preset: ideal, gpus: 8, gpus_per_node: 8}";
  const auto slots = [](Time time) { return time / transfer_time(512_KiB, 500_GBps); };
  const auto alone = [&](test::Bench&& bench, Bytes size) {
    return slots(bench.planner.plan(bench.world, {operation, size}).time_alone());
  };
  // Sixteen slots cross the first hop, and the last of them has six more to go.
  CHECK(alone(plain_chain(node, "simple"), 8_MiB) == Approx(16 + 6));
  // Half a slot waits for itself at each of the seven.
  CHECK(alone(plain_chain(node, "simple"), 256_KiB) == Approx(3.5));
  // A larger buffer has larger slots, but no chunk is larger than the data.
  CHECK(alone(plain_chain(node, "simple", "16MiB"), 8_MiB) == Approx(16 + 6 * 4));
  CHECK(alone(plain_chain(node, "simple", "1GiB"), 8_MiB) == Approx(16 * 7));
  // LL sends twice the bytes, and waits for nothing.
  CHECK(alone(plain_chain(node, "ll"), 8_MiB) == Approx(32));
  // A NIC, at a tenth of the rate, waits for LL's slots too: 64 KiB with their flags.
  CHECK(alone(plain_chain("{preset: ideal, gpus: 8}", "ll"), 8_MiB) == Approx(10 * (32 + 6.0 / 8)));

  // Twenty calls in a row fill the chain once.
  test::Bench bench = plain_chain(node, "simple");
  CHECK(slots(back_to_back(bench, {operation, 8_MiB})) == Approx(16 + 6.0 / 20));
}

TEST_CASE("a broadcast's channels take whole cells") {
  // 32 cells over 24 channels are two each, which 16 hold. Under LL 128 cells are six each.
  CHECK(algorithms::rooted_channels(1_MiB, Protocol::simple, 24) == 16);
  CHECK(algorithms::rooted_channels(1_MiB, Protocol::ll, 24) == 22);
  CHECK(algorithms::rooted_channels(40_KiB, Protocol::ll128, 8) == 2);
  CHECK(algorithms::rooted_channels(1_GiB, Protocol::simple, 24) == 24);
}

TEST_CASE("broadcasts of middle sizes take what eight A100s measure") {
  test::Bench bench("{preset: a100-40gb, gpus: 8}");
  CHECK(back_to_back(bench, {Operation::broadcast, 8_MiB}) / 100_us == Approx(1).margin(0.2));
  CHECK(back_to_back(bench, {Operation::broadcast, 64_MiB}) / 375_us == Approx(1).margin(0.2));
}

TEST_CASE("a sweep of broadcast or reduce has no cliff in size or in a link's rate") {
  const std::string preset =
      GENERATE("a100-40gb", "a100", "h100", "h200", "b200", "b300", "gb200", "gb300", "vr200");
  const int gpus = GENERATE(2, 4, 8, 12, 64, 144);
  test::Bench usual(fmt::format("{{preset: {}, gpus: {}}}", preset, gpus));
  const auto doubled = [&](const std::string& key, Rate rate) {
    return test::Bench(fmt::format("{{preset: {}, gpus: {}, {}: {}}}", preset, gpus, key,
                                   to_exact_string(rate * 2)));
  };
  test::Bench nvlink = doubled("nvlink_bandwidth", usual.fabric.cluster().nvlink_bandwidth);
  test::Bench nic = doubled("nic_bandwidth", usual.fabric.cluster().nic_bandwidth);

  for (const Operation operation : {Operation::broadcast, Operation::reduce}) {
    for (Bytes size = 1_KiB; size <= 4_GiB; size = size * 2) {
      CAPTURE(preset, gpus, to_string(operation), size);
      const Collective call{operation, size};
      const Choice choice = usual.planner.choose(usual.world, call);
      const Time time = back_to_back(usual, call);
      // NCCL changes protocol by an estimate that leaves out what Simple costs to set up. Only
      // where its choice changes may twice the bytes take over twice the time, or a faster link
      // lose.
      const auto at_most = [&](test::Bench& bench, const Collective& other, Time limit) {
        if (bench.planner.choose(bench.world, other) == choice) return limit.scaled(1.001);
        return limit.scaled(1.3) + bench.settings.profile.simple_setup;
      };
      const Collective larger{operation, size * 2};
      CHECK(back_to_back(usual, larger) <= at_most(usual, larger, 2 * time));
      // Nor does its estimate know that LL gets few channels in a large group, so it leaves LL
      // late.
      const bool same_choice = usual.planner.choose(usual.world, larger) == choice;
      CHECK(time / back_to_back(usual, larger) <= (same_choice ? 1 : 2));
      CHECK(back_to_back(nvlink, call) <= at_most(nvlink, call, time));
      CHECK(back_to_back(nic, call) <= at_most(nic, call, time));
    }
  }
}

TEST_CASE("a send within a node gets two channels for each NVLink to its peer") {
  const auto channels = [](const std::string& wiring) {
    test::Bench bench("{preset: a100, gpus: 4, gpus_per_node: 4, nvlink: " + wiring + "}");
    return bench.planner.choose(bench.world, {Operation::sendrecv, 1_GiB, 0, 1}).channels;
  };
  CHECK(channels("switch") == 32);  // 24 for twelve links, rounded up to a power of two
  CHECK(channels("mesh") == 8);     // four of the twelve lead to each peer
  CHECK(channels("none") == 2);
}

}  // namespace weft::collectives
