// What fabrics, routing and placement cost, against answers derived by hand.

#include <algorithm>
#include <map>
#include <random>

#include <fmt/core.h>

#include "test/support/simulated.hpp"

namespace weft::simulation {
namespace {

using test::simulated;

Time collective(const std::string& cluster, const std::string& op, const std::string& more = "") {
  return simulated(fmt::format("cluster: {{preset: ideal, {}}}\n"
                               "workload: {{kind: collective, op: {}, size: 1GB{}}}",
                               cluster, op, more))
      .step_time;
}

/// Every rank sends 50 MB, a millisecond's worth, to the rank `offset` further on.
Result shift(const std::string& cluster, int gpus, int offset, const RunOptions& options = {}) {
  return simulated(fmt::format(R"(
cluster: {{preset: ideal, gpus: {0}, {1}}}
workload:
  kind: program
  programs:
    - ranks: 0-{2}
      ops: [batch: [{{send: 50MB, to: self+{3}}}, {{receive: 50MB, from: self-{3}}}]])",
                               gpus, cluster, gpus - 1, offset),
                   options);
}

const backends::TierResult& tier(const Result& result, const std::string& name) {
  const auto found = std::ranges::find(result.tiers, name, &backends::TierResult::name);
  REQUIRE(found != result.tiers.end());
  return *found;
}

}  // namespace

TEST_CASE("oversubscription slows an all-to-all but not a packed ring") {
  const std::string open = "gpus: 256";
  const std::string tight = "gpus: 256, fabric: {oversubscription: 4}";
  // 224 of a rank's 255 peers are on other leaves, and get a quarter of the rate.
  CHECK(collective(tight, "alltoall") / collective(open, "alltoall") == Approx(4.0 * 224 / 255));
  CHECK(collective(tight, "all_reduce") == collective(open, "all_reduce"));
  // Spread out, every hop of the ring leaves its leaf.
  CHECK(collective(tight, "all_reduce", ", placement: spread") / collective(open, "all_reduce") ==
        Approx(4));
  CHECK(collective(tight, "all_reduce", ", placement: random") / collective(open, "all_reduce") >
        3);
  CHECK(collective(open + ", faults: [{nic: 40, speed: 0.5}]", "all_reduce") /
            collective(open, "all_reduce") ==
        Approx(2));
}

TEST_CASE("ECMP collides as balls in bins do, and queue pairs close the gap") {
  // Each of 8 leaves throws 32 flows at 32 uplinks, and all go on to one leaf by the same spines.
  // The step lasts as many milliseconds as the fullest bin has balls.
  const auto expected_fullest = [](int balls_per_flow) {
    std::mt19937 random(5);
    double total = 0;
    for (int trial = 0; trial < 500; ++trial) {
      std::vector<int> bins(256);
      for (int ball = 0; ball < 256 * balls_per_flow; ++ball) {
        ++bins[ball / balls_per_flow / 32 * 32 + random() % 32];
      }
      total += std::ranges::max(bins);
    }
    return total / 500 / balls_per_flow;
  };
  const test::TemporaryFolder folder;
  std::string rows = "src,dst,bytes,start_s\n";
  for (int host = 0; host < 256; ++host)
    rows += fmt::format("{},{},50000000,0\n", host, (host + 32) % 256);
  const std::string file = folder.write("flows.csv", rows);
  const auto mean_ms = [&](const std::string& fabric) {
    double total = 0;
    for (int seed = 1; seed <= 30; ++seed) {
      total +=
          simulated(fmt::format("cluster: {{preset: ideal, gpus: 256, fabric: {}}}\n"
                                "workload: {{kind: flows, file: {}}}\nsimulation: {{seed: {}}}",
                                fabric, file, seed))
              .step_time /
          1_ms;
    }
    return total / 30;
  };
  CHECK(mean_ms("{routing: adaptive}") == Approx(1));
  CHECK(mean_ms("{routing: ecmp}") == Approx(expected_fullest(1)).epsilon(0.08));
  CHECK(mean_ms("{routing: ecmp, queue_pairs: 16}") == Approx(expected_fullest(16)).epsilon(0.05));
}

TEST_CASE("a torus shares its links among the shortest paths") {
  const std::string ring = "fabric: {kind: torus, dimensions: [8]}";
  CHECK(shift(ring, 8, 3).step_time == 3_ms);  // three senders cross each link
  CHECK(shift(ring, 8, 4).step_time == 2_ms);  // half goes each way round
  // The mean distance on a 4 x 4 x 4 torus is 3, over 6 links a node: half a link per byte.
  const Result all = simulated(R"(
cluster: {preset: ideal, gpus: 64, fabric: {kind: torus, dimensions: [4, 4, 4]}}
workload: {kind: collective, op: alltoall, size: 64MB})");
  CHECK(tier(all, "torus").bytes == Approx(64 * 64e6 * 3));
}

TEST_CASE("non-minimal routing rescues a dragonfly's worst case") {
  // Five groups of 2 x 2 hosts have one cable between each two. Sent to the next group, four
  // flows share it. Over all four ways out, a cable carries one flow's worth first and 3/4 second.
  const std::string dragonfly = "fabric: {kind: dragonfly, ports_per_leaf: 2, routers_per_group: 2";
  CHECK(shift(dragonfly + "}", 20, 4).step_time == 4_ms);
  const Result valiant = shift(dragonfly + ", routing: valiant}", 20, 4);
  CHECK(valiant.step_time == 2_ms);
  CHECK(tier(valiant, "global").bytes == Approx(20 * 50e6 * 1.75));
}

TEST_CASE("a rail-only network crosses rails by NVLink") {
  const Result result = shift("gpus_per_node: 4, fabric: {kind: rail_only}", 16, 5);
  CHECK(result.step_time == 1_ms);
  CHECK(tier(result, "nvlink").bytes == Approx(16 * 2 * 50e6));
  CHECK(std::ranges::none_of(result.tiers, &backends::TierResult::between_switches));
}

TEST_CASE("planes share a NIC, and the loss of one leaves the rest") {
  CHECK(shift("fabric: {planes: 4}", 8, 1).step_time == 1_ms);
  CHECK(shift("fabric: {planes: 4}, faults: [{switch: leaf0, speed: 0}]", 8, 1).step_time / 1_ms ==
        Approx(4.0 / 3));
}

TEST_CASE("rings use every link of a mesh, and follow a node's own wiring") {
  // Six rings fill the twelve directed links of four GPUs, so each sends at its full 300 GB/s.
  const auto on_node = [](const std::string& wiring) {
    return simulated(
               "cluster: {preset: ideal, gpus: 4, gpus_per_node: 4, pcie_bandwidth: 10GB/s, "
               "host_bandwidth: 10GB/s, " +
               wiring +
               "}\n"
               "collectives: {rules: [channels: 24]}\n"
               "workload: {kind: collective, op: all_gather, size: 400MB}")
        .step_time;
  };
  CHECK(on_node("nvlink: mesh, nvlink_bandwidth: 300GB/s") == 1_ms);
  CHECK(on_node("nvlink: none") == 30_ms);
  // A square that is not in rank order: one ring each way round.
  CHECK(on_node(
            "nvlink: none, node_links: [{from: gpu0, to: gpu2, bandwidth: 50GB/s}, "
            "{from: gpu2, to: gpu1, bandwidth: 50GB/s}, {from: gpu1, to: gpu3, bandwidth: 50GB/s}, "
            "{from: gpu3, to: gpu0, bandwidth: 50GB/s}]") == 3_ms);
}

TEST_CASE("a listed graph joins mixed nodes") {
  const std::string cluster = R"(
cluster:
  preset: ideal
  nodes: [{gpus_per_node: 4, nics_per_node: 1}, {gpus_per_node: 6, nics_per_node: 1}]
  fabric:
    kind: graph
    switches: [left, {name: right, ports: 3}]
    links:
      - {from: node0/nic0, to: left}
      - {from: node1/nic0, to: right}
      - {from: left, to: right, bandwidth: 5GB/s, cables: 2}
workload: {kind: collective, op: all_gather, size: 100MB})";
  // The ring carries 9/10 of 100 MB over 10 GB/s.
  const Result result = simulated(cluster);
  CHECK(result.step_time == 9_ms);
  CHECK_THAT(result.transfers[0].binding_link, says("left") && says("right"));

  const auto changed = [&](const std::string& right, const std::string& wrong) {
    return simulated(std::string(cluster).replace(cluster.find(right), right.size(), wrong));
  };
  CHECK_THROWS_WITH(changed("cables: 2", "cables: 3"), says("test.yaml:11") && says("has 3 ports"));
  CHECK_THROWS_WITH(changed("to: left", "to: lift"),
                    says("test.yaml:9") && says("did you mean 'left'"));
  CHECK_THROWS_WITH(changed("node1/nic0", "node1/nic1"),
                    says("test.yaml:10") && says("node1/nic0"));
  CHECK_THROWS_WITH(changed("node1/nic0", "node0/nic0"), says("no link reaches node 1"));
}

TEST_CASE("every link's bytes and utilisation are reported") {
  std::map<std::string, backends::LinkResult> links;
  const auto keep = [&links](const backends::LinkResult& link) { links[link.name()] = link; };
  const Result result = shift("fabric: {oversubscription: 4}", 64, 32, {.on_link = keep});
  CHECK(result.step_time == 4_ms);
  CHECK(links.at("node9/nic0 -> leaf0").bytes == Approx(50e6));
  CHECK(links.at("node9/nic0 -> leaf0").peak_utilisation.value_or(0) == Approx(0.25));
  CHECK(links.at("leaf1 -> spine-group0").mean_utilisation == Approx(1));
  CHECK(tier(result, "leaf-spine").hottest[0].traffic[0].name == "world");
  CHECK(result.lost_to_contention == 3_ms);
}

TEST_CASE("a setting that no traffic reached is pointed out") {
  CHECK(shift("fabric: {oversubscription: 4}", 64, 32).warnings.empty());
  CHECK_THAT(shift("fabric: {oversubscription: 4}", 32, 1).warnings.at(0),
             says("cluster.fabric.oversubscription could not have mattered"));
  CHECK_THAT(shift("gpus_per_node: 8, nic_bandwidth: 100Gb/s", 8, 1).warnings.at(0),
             says("cluster.nic_bandwidth could not have mattered"));
  // 64 hosts make two tiers of switches, so only the first ratio has uplinks to thin.
  CHECK(shift("fabric: {oversubscription: [4, 1, 2]}", 64, 32).warnings.at(0) ==
        "cluster.fabric.oversubscription.2 could not have mattered: no traffic went above the "
        "leaf-spine links");
}

}  // namespace weft::simulation
