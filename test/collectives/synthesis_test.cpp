#include "collectives/synthesis/synthesis.hpp"

#include <fmt/core.h>

#include "collectives/algorithms/registry.hpp"
#include "collectives/bounds/cut.hpp"
#include "collectives/plan/checker.hpp"
#include "collectives/synthesis/symmetry.hpp"
#include "test/collectives/bench.hpp"
#include "test/support/random_cluster.hpp"
#include "topology/reachability.hpp"

namespace weft::collectives {
namespace {

std::string nodes_of_eight(int nodes, int nvlink, int nic, const std::string& faults = "") {
  return fmt::format(
      "{{preset: ideal, gpus: {}, gpus_per_node: 8, nics_per_node: 8, nvlink_bandwidth: {}GB/s, "
      "nic_bandwidth: {}GB/s, faults: [{}]}}",
      8 * nodes, nvlink, nic, faults);
}

std::string square_mesh(int side) {
  std::vector<std::string> routers;
  std::vector<std::string> links;
  for (int i = 0; i < side * side; ++i) {
    routers.push_back(fmt::format("r{}", i));
    links.push_back(fmt::format("{{from: node{0}/nic0, to: r{0}, bandwidth: 200GB/s}}", i));
    if (i % side > 0) links.push_back(fmt::format("{{from: r{}, to: r{}}}", i - 1, i));
    if (i >= side) links.push_back(fmt::format("{{from: r{}, to: r{}}}", i - side, i));
  }
  return fmt::format(
      "{{preset: ideal, gpus: {}, fabric: {{kind: graph, switches: [{}], links: [{}]}}}}",
      side * side, join(routers), join(links));
}

constexpr const char* square_torus =
    "{preset: ideal, gpus: 16, nic_bandwidth: 200GB/s, fabric: {kind: torus, dimensions: [4, 4], "
    "link_bandwidth: 50GB/s}}";

/// Proves it too.
Load synthesized_on(test::Bench& bench, const Collective& collective) {
  const Choice choice =
      bench.planner.choose(bench.world, collective, {.algorithm = &algorithms::synthesized()});
  const Call call{bench.world.team, collective};
  REQUIRE(find_flaw(call, choice.algorithm->schedule(call, 0)).value_or("") == "");
  return bench.planner.plan(bench.world, collective, choice);
}

}  // namespace

TEST_CASE("synthesized all-gathers reach ForestColl's optima") {
  // In GB/s, from Zhao et al.'s code (NSDI 2026).
  const std::vector<std::pair<std::string, double>> optima{
      {nodes_of_eight(2, 300, 25), 346.67},
      {nodes_of_eight(4, 300, 25), 266.67},
      {nodes_of_eight(1, 450, 50), 514.29},
      {nodes_of_eight(2, 450, 50), 533.33},
      {nodes_of_eight(4, 450, 50), 516.13},
      {nodes_of_eight(4, 450, 50, "{nic: 0, speed: 0}"), 464.52},
      {nodes_of_eight(8, 450, 50), 457.14},
      {square_torus, 213.33},
      {square_mesh(4), 106.67}};
  for (const auto& [cluster, optimum] : optima) {
    CAPTURE(cluster);
    test::Bench bench(cluster);
    const Time time = synthesized_on(bench, {Operation::all_gather, 1_GiB}).time_alone();
    const double share = (1_GiB).real() / time.seconds() / 1e9 / optimum;
    CHECK((share > 0.99 && share < 1.0001));
  }
}

TEST_CASE("on random graphs every operation is proved, and comes near its cut bound", "[slow]") {
  std::mt19937 random(3);
  int checked = 0;
  for (int trial = 0; trial < 40; ++trial) {
    const std::string cluster = test::random_graph_cluster(random, 9);
    test::Bench bench(cluster);
    const topology::Reachability reach(bench.fabric);
    const auto is_joined = [&](topology::GpuId gpu) {
      return std::ranges::all_of(bench.all_gpus(),
                                 [&](auto other) { return reach.joins(other, gpu); });
    };
    // Where switches reduce, the bound is one that GPUs alone cannot reach.
    if (!std::ranges::all_of(bench.all_gpus(), is_joined) || bench.fabric.cluster().nvls) continue;
    for (int op = 0; op < 6; ++op) {
      const Collective call{static_cast<Operation>(op), 1_GiB, trial % bench.world.team.size()};
      CAPTURE(cluster, to_string(call.operation));
      const double ratio = synthesized_on(bench, call).time_alone() /
                           tightest_cut(bench.world.team, call).time(call.size);
      CHECK(ratio > 1 - 1e-9);
      // No cut need be as tight as the flows of an all-to-all.
      if (call.operation != Operation::alltoall) CHECK(ratio < 1.05);
    }
    ++checked;
  }
  CHECK(checked >= 20);
}

TEST_CASE("an all-to-all takes longer paths where the shortest would pile up") {
  // In a triangle with a side of 10 GB/s and two of 50, the 60 GB/s that leave a slow corner must
  // carry two pieces of 100 MB.
  test::Bench bench(
      "{preset: ideal, gpus: 3, nic_bandwidth: 500GB/s, fabric: {kind: graph, switches: [a, b, c], "
      "links: [{from: node0/nic0, to: a}, {from: node1/nic0, to: b}, {from: node2/nic0, to: c}, "
      "{from: a, to: b, bandwidth: 10GB/s}, {from: a, to: c, bandwidth: 50GB/s}, {from: b, to: c, "
      "bandwidth: 50GB/s}]}}");
  CHECK(synthesized_on(bench, {Operation::alltoall, 300'000'000_B}).time_alone() / 1_ms ==
        Approx(200.0 / 60).epsilon(0.01));
}

TEST_CASE("a small message gets fewer steps than a large one") {
  test::Bench bench(
      "{preset: h100, gpus: 24, gpus_per_node: 1, nics_per_node: 1, fabric: {kind: torus, "
      "dimensions: [24], link_bandwidth: 5GB/s}}");
  const auto steps_at = [&bench](Bytes size) {
    const Collective call{Operation::all_gather, size};
    return synthesized_on(bench, call)
        .choice.algorithm->schedule({bench.world.team, call}, 0)
        .steps;
  };
  CHECK(steps_at(1_KiB) <= 3);
  CHECK(steps_at(1_GiB) >= 12);  // no chunk can go two links in a step without wasting one
}

TEST_CASE("rotations are found from the graph alone, and a fault ends those that move it") {
  const auto images = [](const std::string& cluster) {
    const test::Bench bench(cluster);
    int count = 1;
    for (const auto& rotation : synthesis::find_rotations(synthesis::Network(bench.world.team)))
      count *= rotation.length;
    return count;
  };
  CHECK(images(square_torus) == 16);
  CHECK(images(nodes_of_eight(8, 450, 50)) == 64);
  CHECK(images(nodes_of_eight(8, 450, 50, "{nic: 0, speed: 0.5}")) == 1);
  CHECK(images(square_mesh(3)) == 1);
}

}  // namespace weft::collectives
