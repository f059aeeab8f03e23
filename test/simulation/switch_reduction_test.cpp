// Reduction in switches, by hand. On `ideal` a cable moves 50 MB in a millisecond.

#include <array>
#include <map>
#include <random>

#include <fmt/core.h>

#include "collectives/plan/algorithm.hpp"
#include "collectives/plan/checker.hpp"
#include "test/collectives/bench.hpp"
#include "test/collectives/message_bytes.hpp"
#include "test/support/simulated.hpp"

namespace weft::collectives {
namespace {

simulation::Result run_in_switches(const std::string& cluster, const std::string& size = "50MB",
                                   const std::string& backend = "flow",
                                   const std::string& op = "all_reduce", int channels = 4) {
  return test::simulated(fmt::format(
      "cluster: {{preset: ideal, {}}}\ncollectives: {{rules: [{{algorithm: collnet, channels: "
      "{}}}]}}\nworkload: {{kind: collective, op: {}, size: {}}}\nsimulation: {{backend: {}}}",
      cluster, channels, op, size, backend));
}

double switch_ms(const std::string& cluster) {
  return run_in_switches(cluster).step_time / 1_ms;
}

/// In buffers, by the load form.
std::map<LinkId, double> tree_loads(test::Bench& bench, Operation operation, int channels) {
  const Load load = bench.planner.plan(bench.world, {operation, 1_GiB},
                                       {find_algorithm("collnet"), Protocol::simple, channels});
  std::map<LinkId, double> loads;
  for (const Footprint& fluid : load.pattern->front().fluids) {
    for (const LinkUse& use : fluid) loads[use.link] += use.weight * load.pattern->front().volume;
  }
  return loads;
}

std::map<std::string, double> named_tree_loads(const std::string& cluster, Operation operation) {
  test::Bench bench("{preset: ideal, " + cluster + "}");
  std::map<std::string, double> loads;
  for (const auto& [link, load] : tree_loads(bench, operation, 4))
    loads[bench.fabric.link_name(link)] = load;
  return loads;
}

TEST_CASE("switch trees: each leaf's sum crosses its one uplink") {
  // A node's eight NICs share a leaf with one 50 GB/s uplink, which 4 GiB take 85.9 ms to cross.
  const simulation::Result result = test::simulated(R"(
cluster:
  preset: h100
  gpus: 64
  fabric: {kind: fat_tree, ports_per_leaf: 8, oversubscription: 8, sharp: true}
collectives: {rules: [algorithm: nvls]}
workload: {kind: collective, op: all_reduce, size: 4GiB})");
  CHECK(result.step_time > 85900_us);
  CHECK(result.step_time < 2 * 85900_us);
  for (const std::string& warning : result.warnings) CHECK_THAT(warning, !says("mattered"));

  for (const char* routing : {"adaptive", "dmodk", "ecmp"}) {
    const std::string cluster = fmt::format(
        "gpus: 32, gpus_per_node: 8, "
        "fabric: {{ports_per_leaf: 8, oversubscription: 8, sharp: true, routing: {}}}",
        routing);
    CHECK(switch_ms(cluster) == Approx(1));
    CHECK(run_in_switches(cluster, "5MB", "packet").step_time / 100_us == Approx(1).epsilon(0.02));
  }
}

TEST_CASE("switch trees: a leaf sends up one copy, however many send to it") {
  // Eight nodes on a leaf still make one sum, so an uplink at 8:1 keeps up, and one at 16:1 halves.
  const std::string cluster = "gpus: 32, fabric: {sharp: true, ports_per_leaf: 8, ";
  CHECK(switch_ms(cluster + "oversubscription: 8}") == Approx(1));
  CHECK(switch_ms(cluster + "oversubscription: 16}") == Approx(2));
}

TEST_CASE("switch trees: a link carries the shards that lie below it") {
  // Four of the six ranks are on leaf 0. The root multicasts all six shards, or sums all six.
  const std::string cluster = "gpus: 6, fabric: {sharp: true, ports_per_leaf: 4}";
  auto gather = named_tree_loads(cluster, Operation::all_gather);
  CHECK(gather["node0/nic0 -> leaf0"] == Approx(1.0 / 6));
  CHECK(gather["leaf0 -> spine-group0"] == Approx(4.0 / 6));
  CHECK(gather["leaf1 -> spine-group0"] == Approx(2.0 / 6));
  CHECK(gather["spine-group0 -> leaf1"] == Approx(1));
  auto scatter = named_tree_loads(cluster, Operation::reduce_scatter);
  CHECK(scatter["leaf1 -> spine-group0"] == Approx(1));
  CHECK(scatter["spine-group0 -> leaf1"] == Approx(2.0 / 6));
}

TEST_CASE("switch trees: the root is the lowest switch that joins all") {
  // Two ranks share a leaf, four a pod, and eight need the core: 1, 2 and 3 cables up, then down.
  for (const auto& [gpus, cables] : {std::pair(2, 2), std::pair(4, 4), std::pair(8, 6)}) {
    const std::string cluster = fmt::format(
        "gpus: {}, fabric: {{sharp: true, ports_per_leaf: 2, radix: 4, tiers: 3, "
        "link_latency: 1us}}",
        gpus);
    CHECK(switch_ms(cluster) == Approx(1 + cables * 1e-3));
  }
}

TEST_CASE("switch trees: a head has one buffer in flight to the root and back") {
  // Two cables of 1 ms each way make 4 ms, for each 4 MiB of the one channel's 32.
  const std::string cluster =
      "gpus: 4, fabric: {sharp: true, ports_per_leaf: 2, link_latency: 1ms}";
  const Time fluid = run_in_switches(cluster, "32MiB", "flow", "all_reduce", 1).step_time;
  CHECK(fluid >= 32_ms);
  CHECK(fluid <= 36_ms);
  CHECK(run_in_switches(cluster, "32MiB", "packet", "all_reduce", 1).step_time / fluid ==
        Approx(1).epsilon(0.1));
}

TEST_CASE("switch trees: they share the spines that are left") {
  // Eight parts leave each leaf by four uplinks: 32 trees of 1/32 ms each.
  const auto with = [](const std::string& routing, const std::string& faults) {
    return switch_ms(
        fmt::format("gpus: 24, gpus_per_node: 8, faults: [{}], "
                    "fabric: {{sharp: true, ports_per_leaf: 8, oversubscription: 2, routing: {}}}",
                    faults, routing));
  };
  for (const char* routing : {"adaptive", "dmodk", "ecmp"}) {
    CHECK(with(routing, "") == Approx(8.0 / 32));
    CHECK(with(routing, "{switch: spine1, speed: 0}") == Approx(11.0 / 32));
  }
  // Fixed routes leave eight trees on a link at a hundredth. Adaptive ones give it up.
  CHECK(with("dmodk", "{link: [leaf2, spine1], speed: 0.01}") == Approx(800.0 / 32));
  CHECK(with("adaptive", "{link: [leaf2, spine1], speed: 0.01}") == Approx(11.0 / 32));
}

TEST_CASE("switch trees: where no spine reaches every leaf, a leaf passes sums on") {
  // Leaf 0 has only spine 1, and leaf 2 only spine 0. Leaf 1 has both, and is the root.
  const std::string cluster =
      "gpus: 6, fabric: {sharp: true, ports_per_leaf: 2}, "
      "faults: [{link: [leaf0, spine0], speed: 0}, {link: [leaf2, spine1], speed: 0}]";
  auto loads = named_tree_loads(cluster, Operation::all_gather);
  CHECK(loads["spine0 -> leaf1"] == Approx(2.0 / 6));
  CHECK(loads["leaf1 -> spine0"] == Approx(1));
  CHECK(switch_ms(cluster) == Approx(1));
}

TEST_CASE("switch trees: planes take what they can carry, and NICs equal shares") {
  const std::string planes = "gpus: 4, fabric: {sharp: true, ports_per_leaf: 2, planes: 2}";
  CHECK(switch_ms(planes) == Approx(1));
  // One plane's 25 GB/s, and a fifth of the other's.
  CHECK(switch_ms(planes + ", faults: [{link: [node0/nic0, leaf0], speed: 0.2}]") ==
        Approx(50.0 / 30));
  CHECK(switch_ms(planes + ", faults: [{switch: leaf0, speed: 0}]") == Approx(2));
  const std::string nics = "gpus: 4, nics_per_node: 3, fabric: {sharp: true, ports_per_leaf: 4}";
  CHECK(switch_ms(nics) == Approx(1.0 / 3));
  CHECK(switch_ms(nics + ", faults: [{nic: 4, speed: 0}]") == Approx(1.0 / 2));
}

TEST_CASE("switch trees: separate rails that a node has lost are left out") {
  const std::string rails = "gpus: 12, gpus_per_node: 4, fabric: {kind: rail_only, sharp: true}";
  CHECK(switch_ms(rails) == Approx(1.0 / 4));
  CHECK(switch_ms(rails + ", faults: [{nic: 5, speed: 0}]") == Approx(1.0 / 3));
  // Each two nodes share a rail, but the three have none in common.
  CHECK_THROWS_WITH(switch_ms("gpus: 9, gpus_per_node: 3, fabric: {kind: rail_only, sharp: true}, "
                              "faults: [{nic: 0, speed: 0}, {nic: 4, speed: 0}, "
                              "{nic: 8, speed: 0}]"),
                    says("no one rail or plane"));
}

TEST_CASE("switch trees: a listed graph's narrowest link on the tree sets the pace") {
  const std::string cluster =
      "gpus: 3, fabric: {kind: graph, sharp: true, switches: [a, b, c], links: ["
      "{from: node0/nic0, to: a}, {from: node1/nic0, to: b}, {from: node2/nic0, to: c}, "
      "{from: a, to: b}, "
      "{from: b, to: c, bandwidth: 10GB/s}]}";
  CHECK(switch_ms(cluster) == Approx(5));
  CHECK(run_in_switches(cluster, "5MB", "packet").step_time / 500_us == Approx(1).epsilon(0.02));
}

/// Three nodes or more on at least three leaves, one part of which may be slow or dead.
std::string random_sharp_cluster(std::mt19937& random, bool may_share_nics = true) {
  const auto draw = [&random](int count) { return static_cast<int>(random() % count); };
  const int per_node = 1 + draw(3);
  const std::array faults{"", "{nic: 1, speed: 0.3}", "{switch: spine0, speed: 0.4}",
                          "{switch: spine1, speed: 0}", "{link: [leaf1, spine0], speed: 0}"};
  const std::array kinds{"fat_tree", "rail_optimized", "rail_only"};
  std::string text = fmt::format("gpus: {}, gpus_per_node: {}", per_node * (5 + draw(6)), per_node);
  text += fmt::format(", nics_per_node: {}", std::max(1 + draw(3), may_share_nics ? 1 : per_node));
  text += fmt::format(", faults: [{}]", faults.at(draw(5)));
  text += fmt::format(", fabric: {{sharp: true, ports_per_leaf: 2, radix: 6, kind: {}",
                      kinds.at(draw(3)));
  text += fmt::format(", planes: {}", 1 + draw(2));
  return text + fmt::format(", routing: {}}}", topology::routing_names.at(draw(3)));
}

TEST_CASE("switch trees: on any Clos network the messages are right, and match the load") {
  std::mt19937 random(5);
  for (int trial = 0; trial < 90; ++trial) {
    const std::string cluster = random_sharp_cluster(random);
    const Operation operation =
        std::array{Operation::all_reduce, Operation::all_gather, Operation::reduce_scatter}.at(
            trial % 3);
    CAPTURE(cluster, to_string(operation));
    test::Bench bench("{preset: ideal, " + cluster + "}");
    std::vector<topology::GpuId> gpus = bench.all_gpus();
    std::ranges::shuffle(gpus, random);
    gpus.resize(gpus.size() * 3 / 4 + 1);
    bench.world = bench.planner.open("some", gpus);

    const Collective collective{operation, 1_GiB};
    const Call call{bench.world.team, collective, 3};
    std::map<LinkId, double> left = tree_loads(bench, operation, call.channels);
    const Algorithm& collnet = *find_algorithm("collnet");
    for (int channel = 0; channel < call.channels; ++channel)
      REQUIRE(find_flaw(call, collnet.schedule(call, channel)).value_or("") == "");
    for (const auto& [link, bytes] : test::bytes_by_messages(collnet, call))
      left[link] -= bytes / collective.size.real();
    CHECK(std::ranges::all_of(left, [&](const auto& entry) {
      return std::abs(entry.second) < 1e-9 && bench.fabric.link(entry.first).capacity > Rate();
    }));
  }
}

TEST_CASE("switch trees: packets agree with fluids on any Clos network") {
  std::mt19937 random(6);
  for (int trial = 0; trial < 12; ++trial) {
    const std::string op = std::array{"all_reduce", "all_gather", "reduce_scatter"}.at(trial % 3);
    // NCCL gathers and scatters in switches only if every rank has a NIC of its own.
    const std::string cluster = random_sharp_cluster(random, op == "all_reduce");
    CAPTURE(cluster, op);
    const simulation::Result result = run_in_switches(cluster, "16MiB", "packet", op, 2);
    CHECK(result.step_time / result.packets->fluid_step_time == Approx(1).epsilon(0.1));
  }
}

}  // namespace
}  // namespace weft::collectives
