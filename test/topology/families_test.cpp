// The closed forms of each family, and what its routes must obey.
#include <bit>
#include <map>

#include <fmt/core.h>

#include "core/field.hpp"
#include "test/support/testing.hpp"
#include "topology/family.hpp"
#include "topology/survey/survey.hpp"

namespace weft::topology {
namespace {

Cluster ideal_with(int gpus, const std::string& fabric, const std::string& more = "") {
  Value section =
      test::yaml(fmt::format("{{preset: ideal, gpus: {}, fabric: {}, {}}}", gpus, fabric, more));
  return read_cluster(Field(section));
}

struct ClosedForm {
  std::int64_t switches;
  std::int64_t cables;
  int diameter;
  /// In links of 1 GB/s, which are thin enough for no NIC to matter.
  double bisection;
};

void check_closed_form(const Cluster& cluster, const ClosedForm& expected, Rate link = 1_GBps) {
  const Survey found = survey(cluster, map_switches(build_as_cabled(cluster)));
  CHECK(found.inventory.switches == expected.switches);
  CHECK(found.inventory.cables == expected.cables);
  CHECK(found.diameter.cables == expected.diameter);
  CHECK(found.diameter.exact);
  CHECK(found.bisection.value_or(Bisection()).bandwidth / link == Approx(expected.bisection));
}

TEST_CASE("A mesh has a link fewer than routers in each row, and is cut once across each") {
  for (const auto& [a, b, c] : {std::array{6, 4, 1}, {4, 3, 2}, {8, 8, 8}}) {
    CAPTURE(a, b, c);
    const int n = a * b * c;
    check_closed_form(
        ideal_with(n, fmt::format("{{kind: mesh, dimensions: [{}, {}, {}], link_bandwidth: 1GB/s}}",
                                  a, b, c)),
        {n, n + 3 * n - n / a - n / b - n / c, a + b + c - 3 + 2, 1.0 * b * c});
  }
}

TEST_CASE("A HyperX is narrowest across its shortest side") {
  // Ahn et al.: a row of s has s (s - 1) / 2 links, of which a half and a half share s^2 / 4.
  for (const auto& [a, b, c] : {std::array{4, 6, 1}, {8, 4, 5}, {2, 2, 2}}) {
    CAPTURE(a, b, c);
    const int n = a * b * c;
    const std::string fabric =
        fmt::format("{{kind: hyperx, dimensions: [{}, {}, {}], link_bandwidth: 1GB/s", a, b, c);
    const ClosedForm form{n, n + n * (a + b + c - 3) / 2, (c > 1 ? 3 : 2) + 2,
                          n * std::min(a, b) / 4.0};
    check_closed_form(ideal_with(n, fabric + "}"), form);
    check_closed_form(ideal_with(3 * n, fabric + ", nodes_per_router: 3}"),
                      {n, form.cables + 2 * n, form.diameter, form.bisection});
  }
}

TEST_CASE("A Slim Fly has 2q^2 routers of degree (3q - delta) / 2, and a diameter of two") {
  // Primes and their powers, with each remainder of q by 4.
  for (const int q : {3, 4, 5, 7, 8, 9, 11, 13, 16, 25, 27}) {
    CAPTURE(q);
    const int routers = 2 * q * q;
    const int degree = (3 * q - (q + 1) % 4 + 1) / 2;
    // Each of the q groups of one half has q links to each of the other's. A split that keeps
    // groups whole cuts q (a^2 + b^2) of those, where a + b = q: 65 in the Hoffman-Singleton graph.
    const int a = q / 2;
    check_closed_form(
        ideal_with(routers * q, fmt::format("{{kind: slim_fly, q: {}}}", q)),
        {routers, routers * q + routers * degree / 2, 2 + 2, 1.0 * q * (a * a + (q - a) * (q - a))},
        50_GBps);
  }
  // 7 links to other routers go with 4 NICs, so 50 routers serve 200.
  const auto routers_for = [](int gpus) {
    return take_inventory(map_switches(build_as_cabled(ideal_with(gpus, "{kind: slim_fly}"))))
        .switches;
  };
  CHECK(routers_for(200) == 50);
  CHECK(routers_for(201) == 98);
  CHECK_THROWS_WITH(ideal_with(8, "{kind: slim_fly, q: 6}"), says("a power of a prime, such as 7"));
  CHECK_THROWS_WITH(ideal_with(99, "{kind: slim_fly, q: 3, ports_per_leaf: 5}"),
                    says("need 6 ports"));
}

TEST_CASE("A HammingMesh buys cables only at the edges of its boards") {
  const auto of = [](int side, int board) {
    return ideal_with(
        side * side,
        fmt::format("{{kind: hamming_mesh, board: [{0}, {0}], link_bandwidth: 1GB/s}}", board));
  };
  // A board of a x a has 4a edge ports. A cut takes half of the 2x ports of each of the ax rows.
  // With 16 x 16 boards of 2 x 2, a row of boards has 64 ports: one switch. Every node is on two
  // edges.
  check_closed_form(of(32, 2), {16 + 16, 256 * 8, 2 + 2, 32 * 16});
  // With boards of 4 x 4, either end may be a hop from the edge. The first switch leads to a
  // corner.
  check_closed_form(of(32, 4), {8 + 8, 64 * 16, 1 + 2 + 2 + 1, 32 * 8});
  // Each of 256 rows and columns has 128 ports, so four leaves and two spines.
  check_closed_form(of(128, 2), {256 * 6, 256 * (128 + 128), 4 + 4, 128 * 64});
  CHECK_THROWS_WITH(ideal_with(6, "{kind: hamming_mesh}"), says("do not fill boards of 4"));
  CHECK_THROWS_WITH(ideal_with(12, "{kind: hamming_mesh, dimensions: [4, 3]}"),
                    says("whole boards of [2, 2]"));
}

TEST_CASE("A twist shortens a torus and doubles its narrowest plane") {
  const auto of = [](int gpus, const std::string& sides, bool twisted) {
    return ideal_with(
        gpus, fmt::format("{{kind: torus, dimensions: [{}], twisted: {}, link_bandwidth: 1GB/s}}",
                          sides, twisted));
  };
  // Camara et al.: the diameter of 2k x k falls from 3k/2 to k, and of 2k x k x k from 2k to 3k/2.
  check_closed_form(of(72, "12, 6", false), {72, 72 * 3, 9 + 2, 2 * 6});
  check_closed_form(of(72, "12, 6", true), {72, 72 * 3, 6 + 2, 4 * 6});
  check_closed_form(of(128, "4, 4, 8", false), {128, 128 * 4, 8 + 2, 2 * 16});
  check_closed_form(of(128, "4, 4, 8", true), {128, 128 * 4, 6 + 2, 4 * 16});
  check_closed_form(of(256, "4, 8, 8", true), {256, 256 * 4, 6 + 2, 4 * 32});
  CHECK_THROWS_WITH(of(16, "4, 4", true), says("sides of k and 2k") && says("these are [4, 4]"));
}

TEST_CASE("A count of sides must agree with the sides") {
  CHECK_THROWS_WITH(ideal_with(16, "{kind: torus, dimensions: [4, 4], dimension_count: 3}"),
                    says("dimensions has 2 sides"));
}

TEST_CASE("TPUs have three dimensions and no switches, unless they are given another fabric") {
  const auto tpus = [](const std::string& fabric) {
    Value section = test::yaml("{preset: tpu-v5p, gpus: 512, fabric: " + fabric + "}");
    return read_cluster(Field(section));
  };
  check_closed_form(tpus("{}"), {0, 3 * 512, 12, 2 * 64}, 100_GBps);
  // With a side of two it is a mesh: 2 x 16 x 15 links in each of two directions, and 256 across.
  check_closed_form(tpus("{dimensions: [16, 16, 2]}"), {0, 2 * 480 + 256, 31, 32}, 100_GBps);
  CHECK_THAT(cluster_warnings(tpus("{}")).at(0), says("projected"));
  check_closed_form(tpus("{kind: fat_tree}"), {16 + 8, 2 * 512, 4, 256}, 600_GBps);
}

TEST_CASE("Sites multiply the parts, and add borders and long links") {
  // Three meshes of 4 x 4. A long link of 150 GB/s is three cables, and corners are 6 hops apart.
  // The narrowest split halves each mesh, through 4 links.
  check_closed_form(ideal_with(48, "{kind: mesh, link_bandwidth: 1GB/s}",
                               "sites: {count: 3, bandwidth: 150GB/s, latency: 1ms}"),
                    {48 + 3, 3 * (16 + 24) + 3 * 3, 6 + 2, 3 * 4});
  // Two trees of 2 leaves and a spine. NIC, leaf, spine, border, and down again.
  check_closed_form(ideal_with(128, "{}", "sites: {count: 2, bandwidth: 7GB/s, latency: 1ms}"),
                    {2 * 3 + 2, 2 * 128 + 1, 7, 7});
}

const std::vector<std::pair<int, std::string>>& small_fabrics() {
  static const std::vector<std::pair<int, std::string>> all{
      {12, "kind: mesh, dimensions: [4, 3], link_bandwidth: 3GB/s"},
      {12, "kind: mesh, dimensions: [2, 3, 2], link_bandwidth: 40GB/s"},
      {12, "kind: hyperx, dimensions: [6, 2], link_bandwidth: 3GB/s"},
      {12, "kind: hyperx, dimensions: [2, 3], nodes_per_router: 2, link_bandwidth: 9GB/s"},
      {8, "kind: torus, dimensions: [4, 2], twisted: true, link_bandwidth: 3GB/s"},
      {12, "kind: slim_fly, q: 3"},
      {12, "kind: hamming_mesh, dimensions: [6, 2], radix: 4"},
      {12, "kind: optical, ports: 3"},
      {12, "kind: dragonfly, ports_per_leaf: 2"},
      {12, "kind: fat_tree, ports_per_leaf: 2, planes: 2"},
      {12, "kind: fat_tree, ports_per_leaf: 4, leaves_per_nic: 2"}};
  return all;
}

TEST_CASE(
    "No family reports a bisection narrower than some split has, and an exact one is the least") {
  for (const auto& [gpus, fabric] : small_fabrics()) {
    CAPTURE(fabric);
    const Cluster cluster = ideal_with(gpus, "{" + fabric + "}");
    const SwitchMap map = map_switches(build_as_cabled(cluster));
    Rate least = Rate::unlimited();
    for (unsigned set = 0; set < 1U << (gpus - 1); ++set) {
      if (std::popcount(set) != gpus / 2) continue;
      std::vector<bool> sends(gpus);
      for (int node = 0; node < gpus; ++node) sends[node] = (set >> node & 1U) != 0;
      least = std::min(least, flow_between(map, sends));
    }
    const Bisection found = find_bisection(map, cluster);
    CHECK(found.bandwidth / least >= 1 - 1e-9);
    if (found.exact) CHECK(found.bandwidth / least == Approx(1));
  }
}

/// The most by which what enters a vertex differs from what leaves it, the two ends aside.
double imbalance(const Fabric& fabric, GpuId from, GpuId to) {
  Route route;
  fabric.route(from, to, 1, route);
  std::map<VertexId, double> gains{{fabric.vertex_of(from), 1}};
  gains[fabric.vertex_of(to)] -= 1;
  for (const LinkUse& use : route.uses) {
    const Link& link = fabric.link(use.link);
    const bool leaves_site_in_vain =
        fabric.site_of(from) == fabric.site_of(to) && fabric.graph().touches_border(link);
    if (link.capacity == Rate() || leaves_site_in_vain) return 1;
    gains[link.from] -= use.weight;
    gains[link.to] += use.weight;
  }
  double most = 0;
  for (const auto& [vertex, gain] : gains) most = std::max(most, std::abs(gain));
  return most;
}

TEST_CASE("Every route of every family, routing and site delivers all its bytes over live links") {
  const std::string routing = GENERATE("adaptive", "ecmp", "dmodk", "valiant");
  const int sites = GENERATE(1, 3);
  for (const auto& [gpus, kind] : small_fabrics()) {
    Cluster cluster =
        ideal_with(gpus * sites, fmt::format("{{{}, routing: {}}}", kind, routing),
                   fmt::format("sites: {{count: {}, bandwidth: 20GB/s, latency: 1ms}}", sites));
    for (const bool is_damaged : {false, true}) {
      CAPTURE(routing, sites, kind, is_damaged);
      const Fabric fabric(cluster, {.physical = true});
      double worst = 0;
      for (GpuId from = 0; from < cluster.gpus; ++from) {
        for (GpuId to = from % sites; to < cluster.gpus; to += sites == 1 ? 1 : 2)
          worst = std::max(worst, imbalance(fabric, from, to));
      }
      CHECK(worst < 1e-9);
      const std::vector<Link>& links = fabric.graph().links;
      const auto trunk = std::ranges::find_if(
          links, [&](const Link& link) { return fabric.graph().joins_switches(link); });
      cluster.faults.push_back({.target = Fault::Target::link_id,
                                .index = static_cast<int>(trunk - links.begin()),
                                .speed = 0});
    }
  }
}

}  // namespace
}  // namespace weft::topology
