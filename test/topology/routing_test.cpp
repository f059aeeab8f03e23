// What a lone flow gets from a route, against hand calculation and an independent maximum flow.

#include <algorithm>
#include <map>
#include <random>

#include <fmt/core.h>

#include "core/field.hpp"
#include "test/support/testing.hpp"
#include "topology/fabric.hpp"
#include "topology/survey/survey.hpp"

namespace weft::topology {
namespace {

Cluster cluster_with(const std::string& keys, const std::string& preset = "ideal") {
  Value document = test::yaml(fmt::format("cluster: {{preset: {}, {}}}", preset, keys));
  return read_cluster(Field(document)["cluster"]);
}

/// By link name.
std::map<std::string, double> shares_of(const Fabric& fabric, GpuId from, GpuId to) {
  Route route;
  fabric.route(from, to, 0, route);
  std::map<std::string, double> shares;
  for (const LinkUse& use : route.uses) shares[fabric.link_name(use.link)] += use.weight;
  return shares;
}

/// In GB/s. Also checks that nothing is lost on the way.
double lone_rate(const std::string& keys, GpuId from = 0, GpuId to = 1) {
  const Fabric fabric(cluster_with(keys));
  Route route;
  fabric.route(from, to, 0, route);
  std::map<LinkId, double> loads;
  std::map<std::string, double> balance{{fabric.gpu_name(from), -1}, {fabric.gpu_name(to), 1}};
  for (const LinkUse& use : route.uses) {
    loads[use.link] += use.weight;
    balance[fabric.vertex_name(fabric.link(use.link).from)] += use.weight;
    balance[fabric.vertex_name(fabric.link(use.link).to)] -= use.weight;
  }
  for (const auto& [vertex, left] : balance) REQUIRE(std::abs(left) < 1e-7);
  double rate = 1e9;
  for (const auto& [id, load] : loads)
    rate = std::min(rate, fabric.link(id).capacity / 1_GBps / load);
  return rate;
}

/// Vertices 0 and 1 are the NICs of two nodes, and the rest are switches.
struct Wire {
  int a;
  int b;
  int gb_per_s;
};

std::string listed_graph(int vertices, const std::vector<Wire>& wires,
                         const std::string& more = "") {
  const auto name = [](int vertex) {
    return vertex < 2 ? fmt::format("node{}/nic0", vertex) : fmt::format("s{}", vertex);
  };
  std::string text = "gpus: 2, fabric: {kind: graph, " + more + "switches: [s2";
  for (int vertex = 3; vertex < vertices; ++vertex) text += ", " + name(vertex);
  text += "], links: [";
  for (const auto& [a, b, rate] : wires)
    text += fmt::format("{{from: {}, to: {}, bandwidth: {}GB/s}},", name(a), name(b), rate);
  return text + "]}";
}

/// The narrowest of all cuts between the NICs, which equals the maximum flow.
int narrowest_cut(int vertices, const std::vector<Wire>& wires) {
  int least = 1 << 30;
  for (unsigned side = 1; side < 1U << vertices; side += 4) {
    int across = 0;
    for (const auto& [a, b, rate] : wires) across += ((side >> a ^ side >> b) & 1U) != 0 ? rate : 0;
    least = std::min(least, across);
  }
  return least;
}

Survey survey_of(const std::string& keys, const std::string& preset = "h100") {
  const Cluster cluster = cluster_with(keys, preset);
  return survey(cluster, map_switches(build_as_cabled(cluster)));
}

TEST_CASE("a lone flow gets the maximum flow of a random graph") {
  std::mt19937 random(3);  // NOLINT(cert-msc51-cpp): the test must repeat
  const auto draw = [&random](int count) { return static_cast<int>(random() % count); };
  for (int trial = 0; trial < 400; ++trial) {
    const int switches = 2 + draw(8);
    std::vector<Wire> wires;
    for (const int nic : {0, 1}) {
      for (int cable = draw(3); cable >= 0; --cable)
        wires.push_back({nic, 2 + draw(switches), 1 + draw(200)});
    }
    for (int link = draw(3 * switches); link >= 0; --link) {
      const int a = draw(switches);
      const int b = (a + 1 + draw(switches - 1)) % switches;
      wires.push_back({2 + a, 2 + b, trial % 3 == 0 ? 10 : 1 + draw(60)});
    }
    const std::string keys = listed_graph(2 + switches, wires);
    CAPTURE(keys);
    if (const int cut = narrowest_cut(2 + switches, wires); cut > 0) {
      REQUIRE(lone_rate(keys) == Approx(cut).epsilon(1e-6));
    } else {
      CHECK_THROWS_WITH(lone_rate(keys), says("no route leads"));
    }
  }
}

TEST_CASE("planes are loaded by the narrowest of sender, middle and receiver") {
  // Of four planes of 12.5 GB/s, one has a tenth at the sender and another half at the receiver.
  const std::string faults =
      ", faults: [{link: [node0/nic0, leaf0], speed: 0.1}, {link: [node1/nic0, leaf1], speed: "
      "0.5}]";
  CHECK(lone_rate("gpus: 2, fabric: {planes: 4}" + faults) == Approx(1.25 + 6.25 + 25));
  // Hashing takes no notice, so the slowest plane gets a quarter.
  CHECK(lone_rate("gpus: 2, fabric: {planes: 4, routing: ecmp}" + faults) == Approx(4 * 1.25));
}

TEST_CASE("hashed routing keeps all the planes that are left") {
  const std::string routing = GENERATE("ecmp", "dmodk");
  CHECK(lone_rate("gpus: 2, faults: [{switch: leaf0, speed: 0}], fabric: {planes: 4, routing: " +
                  routing + "}") == Approx(3 * 12.5));
}

TEST_CASE("NICs with no plane in common are joined through a neighbour") {
  const std::string routing = GENERATE("adaptive", "ecmp");
  const Fabric fabric(cluster_with(
      "gpus: 4, gpus_per_node: 2, fabric: {planes: 2, routing: " + routing +
      "}, faults: [{link: [node0/nic0, leaf0], speed: 0}, {link: [node1/nic0, leaf1], speed: 0}]"));
  CHECK(shares_of(fabric, 0, 2).at("node0/nic1 -> leaf0") == Approx(1));
}

TEST_CASE("a thin short path is helped by a wide longer one") {
  const std::vector<Wire> wires{{0, 2, 50}, {1, 3, 50}, {2, 3, 5}, {2, 4, 100}, {4, 3, 100}};
  const auto shares = shares_of(Fabric(cluster_with(listed_graph(5, wires))), 0, 1);
  CHECK(shares.at("s2 -> s3") == Approx(5.0 / 50));
  CHECK(shares.at("s2 -> s4") == Approx(45.0 / 50));
  CHECK(lone_rate(listed_graph(5, wires, "routing: ecmp, ")) == Approx(5));
}

TEST_CASE("parallel paths that are all wider than a NIC still divide by their rates") {
  const std::vector<Wire> wires{{0, 2, 50},  {1, 3, 50},  {2, 4, 400},
                                {4, 3, 100}, {2, 5, 300}, {5, 3, 400}};
  CHECK(shares_of(Fabric(cluster_with(listed_graph(6, wires))), 0, 1).at("s2 -> s4") ==
        Approx(100.0 / 400));
}

TEST_CASE("a healthy torus keeps to its shortest paths, however thin") {
  const std::string torus =
      "gpus: 16, nic_bandwidth: 200GB/s, fabric: {kind: torus, link_bandwidth: 50GB/s}";
  CHECK(lone_rate(torus, 0, 1) == Approx(50));
  CHECK(lone_rate(torus, 0, 5) == Approx(100));  // by either dimension first
}

TEST_CASE("a slow link is never worse than a dead one") {
  const std::string keys = GENERATE(
      "gpus: 16, fabric: {kind: torus}",
      "gpus: 20, fabric: {kind: dragonfly, ports_per_leaf: 2, routers_per_group: 2}",
      "gpus: 18, fabric: {kind: dragonfly, ports_per_leaf: 2, routers_per_group: 3}",
      "gpus: 12, fabric: {ports_per_leaf: 2}", "gpus: 8, fabric: {ports_per_leaf: 2, planes: 2}");
  const Fabric whole(cluster_with(keys), {.physical = true});
  const auto is_switch = [&](VertexId id) {
    return whole.graph().vertices[id].kind == VertexKind::network_switch;
  };
  std::mt19937 random(4);  // NOLINT(cert-msc51-cpp): the test must repeat
  for (int trial = 0; trial < 12; ++trial) {
    const auto to = static_cast<GpuId>(2 + random() % (whole.cluster().gpus - 2));
    Route route;
    whole.route(0, to, 0, route);
    std::erase_if(route.uses, [&](const LinkUse& use) {
      return !is_switch(whole.link(use.link).from) || !is_switch(whole.link(use.link).to);
    });
    const std::string link = whole.link_name(route.uses[random() % route.uses.size()].link);
    CAPTURE(keys, to, link);
    // Each of these has another way that is as wide as a NIC.
    for (const double speed : {0.0, 0.01, 0.6}) {
      CHECK(lone_rate(fmt::format("{}, faults: [{{link: {}, speed: {}}}]", keys, link, speed), 0,
                      to) == Approx(50));
    }
  }
}

TEST_CASE("a detour takes only what a slow link has lost") {
  // The link keeps 9 of its 10 GB/s, and the other one goes round.
  const std::string torus =
      "gpus: 16, fabric: {kind: torus, link_bandwidth: 10GB/s}, "
      "faults: [{link: [router0, router1], speed: 0.9}]";
  CHECK(lone_rate(torus) == Approx(10));
  CHECK(shares_of(Fabric(cluster_with(torus)), 0, 1).at("router0 -> router1") == Approx(0.9));
  // Likewise on the one cable between the first two groups.
  const std::string dragonfly =
      "gpus: 72, fabric: {kind: dragonfly, ports_per_leaf: 2, routers_per_group: 4}, "
      "faults: [{link: [router0, router7], speed: 0.9}]";
  const Fabric fabric(cluster_with(dragonfly));
  for (GpuId from = 0; from < 8; ++from) {
    CHECK(shares_of(fabric, from, from + 8).at("router0 -> router7") == Approx(0.9));
    CHECK(lone_rate(dragonfly, from, from + 8) == Approx(50));
  }
}

TEST_CASE("valiant routing keeps the ways that a dead router leaves") {
  // Router 11 joins the third group to the first, so 7 of the first's 8 global cables are of use.
  const Fabric fabric(cluster_with(
      "gpus: 72, faults: [{switch: router11, speed: 0}], "
      "fabric: {kind: dragonfly, ports_per_leaf: 2, routers_per_group: 4, routing: valiant}"));
  const auto shares = shares_of(fabric, 0, 8);
  CHECK(shares.at("router0 -> router7") == Approx(1.0 / 7));
  CHECK_FALSE(shares.contains("router1 -> router11"));
}

TEST_CASE("rail-only networks have the switches that their ports need") {
  // The sizes that Wang et al. compare in "Rail-only", with 256 GPUs in a domain. A rail of n NICs
  // takes n / radix of a switch if it fits one, and otherwise 2n / radix leaves and n / radix
  // spines.
  const auto switches = [](int gpus, int radix) {
    return survey_of(fmt::format("gpus: {}, gpus_per_node: 8, nodes_per_domain: 32, "
                                 "fabric: {{kind: rail_only, radix: {}}}",
                                 gpus, radix))
        .inventory.switches;
  };
  CHECK(switches(32768, 64) == 256 * (4 + 2));
  CHECK(switches(32768, 128) == 256);
  CHECK(switches(32768, 256) == 256 / 2);
}

TEST_CASE("rails follow the NVLink domain") {
  // 64 racks of 72 GPUs: each position fills one switch of 64 ports.
  const std::string racks = "gpus: 4608, fabric: {kind: rail_only}";
  const Survey whole = survey_of(racks, "gb200");
  CHECK(whole.inventory.switches == 72);
  CHECK(whole.inventory.cables == 4608);
  // From position 0 of the first rack to position 41 of the second.
  const auto shares = shares_of(Fabric(cluster_with(racks, "gb200")), 0, 72 + 41);
  CHECK(shares.at("nvswitch0 -> node10/gpu1") == 1);
  CHECK(shares.at("node10/nic1 -> leaf41") == 1);
  CHECK(shares.at("leaf41 -> node28/nic1") == 1);
  // A fault elsewhere leaves every rail in use.
  const Fabric faulty(cluster_with(racks + ", faults: [{switch: leaf70, speed: 0}]", "gb200"));
  CHECK(shares_of(faulty, 0, 72 + 1).at("node0/nic1 -> leaf1") == Approx(1));
}

TEST_CASE("a rail keeps the leaves that it is given") {
  // As a resolved scenario spells them: 8 rails of two leaves, whose 64 uplinks fill a spine.
  CHECK(survey_of("gpus: 512, fabric: {kind: rail_only, ports_per_leaf: 32, radix: 64, "
                  "leaves_per_pod: 32}")
            .inventory.switches == 8 * 3);
  CHECK(survey_of("gpus: 512, fabric: {kind: rail_only, ports_per_leaf: 64, radix: 64}")
            .inventory.switches == 8);
}

TEST_CASE("no leaf is built for a rail that its nodes lack") {
  // Two nodes fill a leaf on each of 4 rails, and the next two have only one NIC.
  CHECK(survey_of("nodes: [{count: 2, nics_per_node: 4}, {count: 2, nics_per_node: 1}], "
                  "fabric: {ports_per_leaf: 2}")
            .inventory.tiers.front()
            .switches == 5);
}

TEST_CASE("oversubscription below 1 adds uplinks") {
  // 8 leaves have 32 ports down and 64 up, so the radix is 96, and 512 uplinks need 6 spines.
  const Survey wide = survey_of("gpus: 256, fabric: {oversubscription: 0.5}", "ideal");
  CHECK(wide.inventory.switches == 8 + 6);
  CHECK(wide.inventory.cables == 256 + 512);
  CHECK(wide.bisection.value().bandwidth / 50_GBps == Approx(128));  // the NICs are the limit
  // A radix of 48 is split as 16 and 32.
  const Survey fixed = survey_of("gpus: 96, fabric: {oversubscription: 0.5, radix: 48}", "ideal");
  CHECK(fixed.inventory.switches == 6 + 4);
  // Three groups of two routers, each with 4 global ports: 12 cables, and 2 x 2 in each group.
  const Survey dragonfly = survey_of(
      "gpus: 12, fabric: {kind: dragonfly, ports_per_leaf: 2, routers_per_group: 2, "
      "oversubscription: 0.5}",
      "ideal");
  CHECK(dragonfly.inventory.cables == 12 + 12 + 3 * 4);
  CHECK_THROWS_WITH(cluster_with("gpus: 256, fabric: {oversubscription: 0.5, radix: 64, "
                                 "ports_per_leaf: 32}"),
                    says("32 ports down and 64 up overrun"));
}

}  // namespace
}  // namespace weft::topology
