#include "topology/fabric.hpp"

#include <map>
#include <random>
#include <set>

#include <fmt/core.h>

#include "core/field.hpp"
#include "test/support/testing.hpp"
#include "topology/family.hpp"

namespace weft::topology {
namespace {

Cluster cluster_of(const std::string& text) {
  Value document = test::yaml("cluster: " + text);
  return read_cluster(Field(document)["cluster"]);
}

std::set<std::string> links_between(const Fabric& fabric, GpuId from, GpuId to) {
  Route route;
  fabric.route(from, to, 0, route);
  std::set<std::string> names;
  for (const LinkUse& use : route.uses) names.insert(fabric.link_name(use.link));
  return names;
}

}  // namespace

TEST_CASE("a rail stays on its leaf, and crossing rails takes a spine") {
  const Fabric fabric(cluster_of("{preset: h100, gpus: 64}"));
  CHECK(links_between(fabric, 1, 2) ==
        std::set<std::string>{"node0/gpu1 -> nvswitch0", "nvswitch0 -> node0/gpu2"});
  CHECK(links_between(fabric, 3, 11) ==
        std::set<std::string>{"node0/gpu3 -> node0/pcie3", "node0/pcie3 -> node0/nic3",
                              "node0/nic3 -> leaf3", "leaf3 -> node1/nic3",
                              "node1/nic3 -> node1/pcie3", "node1/pcie3 -> node1/gpu3"});
  CHECK(links_between(fabric, 3, 12).contains("leaf3 -> spine-group0"));
}

TEST_CASE("dmodk sends traffic for host d over spine d mod 32") {
  const Fabric fabric(cluster_of("{preset: ideal, gpus: 2048, fabric: {routing: dmodk}}"));
  const auto links = links_between(fabric, 0, 2021);  // 2021 = 63 x 32 + 5
  CHECK(links.contains("leaf0 -> spine5"));
  CHECK(links.contains("spine5 -> leaf63"));
}

TEST_CASE("tiers are added as needed") {
  // With 64-port switches two tiers reach 64 x 32 hosts, and three 64 x 32 x 32.
  for (const auto& [gpus, cables] :
       {std::pair{32, 2}, {33, 4}, {2048, 4}, {2049, 6}, {65536, 6}, {65537, 8}}) {
    const Fabric fabric(cluster_of(
        fmt::format("{{preset: ideal, gpus: {}, fabric: {{link_latency: 1us}}}}", gpus)));
    Route route;
    fabric.route(0, gpus - 1, 0, route);
    CHECK(route.latency == 1_us * cables);
  }
}

TEST_CASE("oversubscription divides a leaf's uplinks, whatever the routing") {
  for (const char* routing : {"adaptive", "dmodk"}) {
    const Fabric fabric(cluster_of(fmt::format(
        "{{preset: ideal, gpus: 256, fabric: {{oversubscription: 3, routing: {}}}}}", routing)));
    Rate total;
    for (LinkId id = 0; id < std::ssize(fabric.graph().links); ++id) {
      if (fabric.link_name(id).starts_with("leaf2 -> spine"))
        total = total + fabric.link(id).capacity;
    }
    CHECK(total / 50_GBps == Approx(32.0 / 3));
  }
}

TEST_CASE("every route carries one unit from its source to its destination") {
  std::mt19937 random(7);
  const auto draw = [&random](int count) { return static_cast<int>(random() % count); };
  for (int trial = 0; trial < 400; ++trial) {
    const int kind = draw(5);
    const std::array options{fmt::format("ports_per_leaf: {}, oversubscription: {}, planes: {}",
                                         2 + draw(4), 1 + draw(3), 1 + draw(2)),
                             fmt::format("ports_per_leaf: {}", 16 + draw(4)),
                             std::string("sharp: false")};
    const std::string text = fmt::format(
        "{{preset: h100, gpus: {}, gpus_per_node: {}, nics_per_node: {}, {}, "
        "fabric: {{kind: {}, routing: {}, queue_pairs: {}, {}}}}}",
        2 + draw(300), 1 + draw(8), 1 + draw(9),
        std::array{"nodes_per_domain: 1", "nodes_per_domain: 3", "nvlink: mesh", "nvlink: none"}.at(
            draw(4)),
        fabric_families()[kind].name, routing_names.at(draw(kind == 3 ? 4 : 3)), 1 + draw(3),
        options.at(std::max(0, kind - 2)));
    CAPTURE(text);
    const Fabric fabric(cluster_of(text));
    const int gpus = fabric.cluster().gpus;
    const GpuId from = draw(gpus);
    const GpuId to = (from + 1 + draw(gpus - 1)) % gpus;
    Route route;
    fabric.route(from, to, trial, route);

    std::map<std::string, double> outflow{{fabric.gpu_name(from), -1}, {fabric.gpu_name(to), 1}};
    for (const LinkUse& use : route.uses) {
      const std::string name = fabric.link_name(use.link);
      outflow[name.substr(0, name.find(' '))] += use.weight;
      outflow[name.substr(name.rfind(' ') + 1)] -= use.weight;
    }
    for (const auto& [vertex, imbalance] : outflow) REQUIRE(std::abs(imbalance) < 1e-12);
  }
}

TEST_CASE("radix and tiers shape a fat tree, or are refused") {
  // Three tiers of 8-port switches: 4 hosts a leaf, 4 leaves a pod, 8 pods.
  const Fabric full(cluster_of("{preset: ideal, gpus: 128, fabric: {radix: 8, tiers: 3}}"));
  CHECK(links_between(full, 0, 15).contains("spine-group0 -> leaf3"));
  CHECK(links_between(full, 0, 127).contains("core-group0 -> spine-group7"));
  CHECK_THROWS_WITH(Fabric(cluster_of("{preset: ideal, gpus: 129, fabric: {radix: 8, tiers: 3}}")),
                    says("3 tiers of radix 8 cannot join 33 leaf switches"));
  CHECK_THROWS_WITH(cluster_of("{preset: ideal, gpus: 64, fabric: {radix: 8, ports_per_leaf: 6}}"),
                    says("6 ports down and 6 up overrun"));
  CHECK_THROWS_WITH(
      cluster_of("{preset: ideal, gpus: 12, fabric: {kind: torus, dimensions: [4, 4]}}"),
      says("try [4, 3]"));
}

TEST_CASE("faults slow the part that they name") {
  const Fabric fabric(cluster_of(
      "{preset: h100, gpus: 64, faults: [{gpu: 17, speed: 0.8}, {nic: node5/nic0, speed: 0.5}]}"));
  CHECK(fabric.speed_of(17) == 0.8);
  CHECK(fabric.link(fabric.uplink(40)).capacity == 25_GBps);
  CHECK(fabric.link(fabric.uplink(41)).capacity == 50_GBps);
}

TEST_CASE("a bad cluster is refused with its place and the valid choices") {
  CHECK_THROWS_WITH(cluster_of("{preset: h1000, gpus: 8}"),
                    says("test.yaml:1: cluster.preset") && says("did you mean 'h100'"));
  CHECK_THROWS_WITH(cluster_of("{preset: h100, gpus: 8, nic_bandwidth: 400}"), says("no unit"));
  CHECK_THROWS_WITH(cluster_of("{preset: h100, gpus: 2000000}"), says("the most is 1048576"));
  CHECK_THROWS_WITH(cluster_of("{preset: h100, gpus: 8, faults: [{nic: node1/nic0, speed: 0.5}]}"),
                    says("node0/nic0 to node0/nic7"));
}

}  // namespace weft::topology
