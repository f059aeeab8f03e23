#include <algorithm>

#include <fmt/core.h>

#include "collectives/algorithms/double_tree.hpp"
#include "test/collectives/bench.hpp"

namespace weft::collectives {
namespace {

/// Replays a one-channel ring slice by slice: a connection sends one slice at a time, in order,
/// each as soon as it has arrived from the step before.
double replay_slices(const Call& call, const Schedule& schedule, Rate rate) {
  const double per_step = chunk_bytes(call, schedule, 0);
  const double loops = std::ceil(per_step / (2_MiB).real());
  const double slice_time = per_step / loops / 2 / rate.bytes_per_second();
  std::vector<double> busy_until(call.ranks());
  double end = 0;
  for (int loop = 0; loop < loops; ++loop) {
    std::vector<std::array<double, 2>> arrived(call.ranks(), {end - slice_time, end});
    if (loop == 0) arrived.assign(call.ranks(), {0, 0});
    for (int step = 0; step < schedule.steps; ++step) {
      std::vector<Message> messages;
      schedule.generate(step, messages);
      const auto ready = arrived;
      for (const Message& message : messages) {
        topology::Route route;
        call.team.route(message.hop, 0, route);
        for (const int slice : {0, 1}) {
          double& busy = busy_until[message.hop.from];
          busy = std::max(busy, ready[message.hop.from][slice]) + slice_time;
          arrived[message.hop.to][slice] = busy + route.latency.seconds();
          end = std::max(end, arrived[message.hop.to][slice]);
        }
      }
    }
  }
  return end;
}

}  // namespace

TEST_CASE("a ring's load form takes as long as its messages") {
  const int ranks = GENERATE(16, 64);
  const Bytes size = GENERATE(16_MiB, 64_MiB, 1_GiB);
  const int microseconds = GENERATE(1, 5);
  CAPTURE(ranks, size, microseconds);
  test::Bench bench(fmt::format("{{preset: ideal, gpus: {}, fabric: {{link_latency: {}us}}}}",
                                ranks, microseconds));
  const Collective all_reduce{Operation::all_reduce, size};
  const Algorithm* ring = find_algorithm("ring");
  const Call call{bench.world.team, all_reduce, 1};
  const Load load = bench.planner.plan(bench.world, all_reduce, {ring, Protocol::simple, 1});
  CHECK(load.time_alone().seconds() ==
        Approx(replay_slices(call, ring->schedule(call, 0), 50_GBps)).epsilon(0.03));
}

TEST_CASE("a ring loads every NIC equally and keeps to the rails") {
  test::Bench bench("{preset: h100, gpus: 32}", GENERATE("{pxn: true}", "{pxn: false}"));
  const Load load = bench.planner.plan(bench.world, {Operation::all_gather, 1_GiB},
                                       {find_algorithm("ring"), Protocol::simple, 16});
  std::vector<double> connections(bench.fabric.graph().links.size());
  for (const Footprint& fluid : load.pattern->front().fluids) {
    for (const LinkUse& use : fluid) {
      connections[use.link] += use.weight;
      REQUIRE_THAT(bench.fabric.link_name(use.link), !says("spine"));
    }
  }
  for (topology::NicId nic = 0; nic < 32; ++nic) CHECK(connections[bench.fabric.uplink(nic)] == 2);
}

TEST_CASE("no node has children in both binary trees of an even count") {
  for (int count = 2; count <= 64; count += 2) {
    std::vector<int> in_first(count);
    for (int node = 1; node < count; ++node) {
      in_first[algorithms::double_tree_parent(node, count, false)] = 1;
    }
    for (int node = 0; node < count - 1; ++node) {
      REQUIRE(in_first[algorithms::double_tree_parent(node, count, true)] == 0);
    }
  }
}

}  // namespace weft::collectives
