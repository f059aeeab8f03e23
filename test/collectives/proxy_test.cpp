// What the hosts' proxy threads, and a tree's busiest thread blocks, cost across nodes.

#include <fmt/core.h>

#include "test/collectives/bench.hpp"

namespace weft::collectives {
namespace {

/// Nodes of eight GPUs with a 50 GB/s NIC each, where only what `profile` names costs anything.
struct Nodes : test::Bench {
  Nodes(int count, const std::string& profile, int gpus_per_node = 8)
      : Bench(fmt::format("{{preset: ideal, gpus: {}, gpus_per_node: {}, transport: infiniband}}",
                          count * gpus_per_node, gpus_per_node),
              fmt::format("{{profile: {{generation: hopper, {}}}}}", profile)) {}

  /// In microseconds.
  double time(Operation operation, Bytes size, const char* algorithm, Protocol protocol,
              int channels) {
    return planner.plan(world, {operation, size}, {find_algorithm(algorithm), protocol, channels})
               .time_alone() /
           1_us;
  }
};

TEST_CASE("a proxy posts the messages of all its channels in turn") {
  Nodes nodes(2, "infiniband: {ll_message: 10us, message: 30us}");
  const auto gather = [&](Protocol protocol, int channels) {
    return nodes.time(Operation::all_gather, 1_KiB, "ring", protocol, channels);
  };
  // Each of 15 steps is one message on each channel. Up to eight channels have a proxy each.
  CHECK(gather(Protocol::ll128, 1) == Approx(150).epsilon(1e-3));
  CHECK(gather(Protocol::ll128, 8) == Approx(150).epsilon(1e-3));
  CHECK(gather(Protocol::ll128, 16) == Approx(300).epsilon(1e-3));
  CHECK(gather(Protocol::simple, 16) == Approx(900).epsilon(1e-3));
}

TEST_CASE("a ring's small messages wait for the slots of a connection") {
  const auto gather = [](int gpus_per_node) {
    return Nodes(2, "infiniband: {latency: 8us}", gpus_per_node)
        .time(Operation::all_gather, 1_KiB, "ring", Protocol::ll128, 1);
  };
  // Eight slots last for a round trip of 16 us, so 15 steps take 30 us.
  CHECK(gather(8) == Approx(30).epsilon(1e-3));
  // Seven steps fit in them, and a chunk crosses the network on 2 of every 8.
  CHECK(gather(4) == Approx(7 * 2.0 / 8 * 8).epsilon(1e-3));
}

TEST_CASE("an LL message is held in the host at each hop over the network") {
  const auto added = [](Protocol protocol) {
    const auto time = [&](const char* profile) {
      return Nodes(4, profile).time(Operation::all_reduce, 4000_B, "tree", protocol, 1);
    };
    return time("infiniband: {ll_rate: 1GB/s}") - time("infiniband: {ll_rate: unlimited}");
  };
  // Two hops up a tree of four nodes and two down, at 4 us each.
  CHECK(added(Protocol::ll) == Approx(16));
  CHECK(added(Protocol::ll128) == 0);
}

TEST_CASE("a tree slows to fork_rate once a node has two children, whatever its NICs could carry") {
  const auto seconds = [](int count) {
    return Nodes(count, "tree_rate: 4GB/s, fork_rate: 2GB/s")
               .time(Operation::all_reduce, 64'000'000'000_B, "tree", Protocol::simple, 16) /
           1e6;
  };
  // Each channel has 4 GB. Three nodes make a chain, and four have a fork.
  CHECK(seconds(2) == Approx(1).epsilon(1e-3));
  CHECK(seconds(3) == Approx(1).epsilon(1e-3));
  CHECK(seconds(4) == Approx(2).epsilon(1e-3));
}

TEST_CASE("sends keep their channels in a large group unless they are batched") {
  test::Bench bench("{preset: h100, gpus: 32, gpus_per_node: 1, nics_per_node: 1}");
  const Collective shift{Operation::sendrecv, 64_MiB};
  // A 50 GB/s NIC gives a pair four channels, and the whole group no more.
  CHECK(bench.planner.choose(bench.world, shift).channels == 4);
  // At eight peers to a channel, 32 ranks need all four to have one each.
  bench.world.team.batch_sends();
  CHECK(bench.planner.choose(bench.world, shift).channels == 1);
}

TEST_CASE("a large send fills an 800 Gb/s NIC, as the proxy posts while chunks travel") {
  test::Bench bench("{preset: b300, gpus: 16}");
  const Load load = bench.planner.plan(bench.world, {Operation::sendrecv, 1_GiB});
  const Rate nic = 100_GBps * bench.settings.profile.network.p2p_efficiency;
  CHECK(load.time_alone() / transfer_time((1_GiB).real(), nic) == Approx(1).epsilon(0.03));
}

}  // namespace
}  // namespace weft::collectives
