// Rings through nodes without an NVSwitch, and nodes whose NICs do not divide their GPUs.

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include <fmt/core.h>

#include "core/json.hpp"
#include "core/yaml.hpp"
#include "test/collectives/bench.hpp"
#include "topology/node_mesh.hpp"

namespace weft::collectives {
namespace {

/// Of 8 GB, with the channels that the library would open.
Load plan_large(test::Bench& bench, Operation operation, const char* name) {
  const Collective collective{operation, Bytes(8'000'000'000)};
  const Algorithm* algorithm = find_algorithm(name);
  const int channels =
      algorithm->channels(bench.world.team, collective, Protocol::simple, bench.settings.profile);
  return bench.planner.plan(bench.world, collective, {algorithm, Protocol::simple, channels});
}

/// In GB/s.
double bus_rate(test::Bench& bench, const char* algorithm = "ring") {
  const double ranks = bench.world.team.size();
  return 16 * (ranks - 1) / ranks /
         plan_large(bench, Operation::all_reduce, algorithm).time_alone().seconds();
}

double bus_rate(const std::string& cluster, const std::string& collectives = "{}") {
  test::Bench bench(cluster, collectives);
  return bus_rate(bench);
}

/// Nodes of eight GPUs, each pair joined by 64 GB/s, with 50 GB/s NICs.
std::string meshes(int gpus, const std::string& more = "") {
  return fmt::format(
      "{{preset: ideal, gpus: {}, gpus_per_node: 8, nvlink: mesh, nvlink_bandwidth: 448GB/s, {}}}",
      gpus, more);
}

/// Nodes of eight GPUs on a 500 GB/s NVSwitch, with 50 GB/s NICs.
std::string switched_nodes(int gpus, const std::string& more) {
  return fmt::format("{{preset: ideal, gpus: {}, gpus_per_node: 8, {}}}", gpus, more);
}

std::map<LinkId, double> weights_of(const Load& load) {
  std::map<LinkId, double> weights;
  for (const Footprint& fluid : load.pattern->front().fluids) {
    for (const LinkUse& use : fluid) weights[use.link] += use.weight;
  }
  return weights;
}

}  // namespace

TEST_CASE("the rings of a full mesh cross every link equally") {
  const int gpus = GENERATE(range(2, 41), 64, 72, 255, 256);
  CAPTURE(gpus);
  const int covers = gpus == 4 || gpus == 6 ? 2 : 1;
  const std::vector<topology::GpuRing> rings = topology::cover_mesh(gpus);
  REQUIRE(std::ssize(rings) == covers * (gpus - 1));
  std::vector<int> crossings(static_cast<std::size_t>(gpus) * gpus);
  for (const topology::GpuRing& ring : rings) {
    REQUIRE(std::ssize(std::set(ring.begin(), ring.end())) == gpus);
    for (int i = 0; i < gpus; ++i) ++crossings[ring[i] * gpus + ring[(i + 1) % gpus]];
  }
  CHECK(std::ranges::count(crossings, covers) == gpus * (gpus - 1));
}

TEST_CASE("a ring on a full mesh has all of each GPU's links, whatever the profile's channels") {
  const int gpus = GENERATE(range(2, 13), 16, 70);
  const int channels = GENERATE(1, 4, 24);
  CAPTURE(gpus, channels);
  CHECK(
      bus_rate(fmt::format("{{preset: ideal, gpus: {0}, gpus_per_node: {0}, nvlink: mesh}}", gpus),
               fmt::format("{{profile: {{channels: {}}}}}", channels)) == Approx(500));
}

TEST_CASE("a mesh of H100s uses all its 56 links") {
  test::Bench bench("{preset: h100, gpus: 8, nvlink: mesh, nvlink_bandwidth: 448GB/s}");
  const auto weights = weights_of(plan_large(bench, Operation::all_reduce, "ring"));
  CHECK(weights.size() == 56);
  // Seven rings, with four channels each.
  for (const auto& [link, weight] : weights) CHECK(weight == 4);
  // 448 GB/s at the profile's 83%, less the start and the drift.
  CHECK(bus_rate(bench) == Approx(368).epsilon(0.02));
}

TEST_CASE("part of a mesh has the links among its own GPUs") {
  test::Bench bench(meshes(8));
  std::mt19937 random(3);
  for (int ranks = 2; ranks <= 8; ++ranks) {
    std::vector<topology::GpuId> gpus = bench.all_gpus();
    std::ranges::shuffle(gpus, random);
    gpus.resize(ranks);
    bench.world = bench.planner.open("part", gpus);
    CHECK(bus_rate(bench) == Approx(64 * (ranks - 1)));
    CHECK(bus_rate(bench, "hierarchical") == Approx(64 * (ranks - 1)));
    for (const Operation operation : {Operation::broadcast, Operation::reduce}) {
      CHECK(8 / plan_large(bench, operation, "ring").time_alone().seconds() ==
            Approx(64 * (ranks - 1)));
    }
  }
}

TEST_CASE("rings fill a cube mesh, and go round a slow link") {
  // Each GPU of a DGX-1 has six links of 25 GB/s, and NCCL finds six rings.
  test::Bench cube(to_json(*read_yaml_file("examples/clusters/dgx1.yaml").find("cluster")));
  CHECK(cube.world.team.wired_bandwidth() / 1_GBps == Approx(150));

  // Two GPUs are left with six links and a half: 13 rings of 32 GB/s.
  const auto slowed = [](double speed) {
    return bus_rate(
        meshes(8, fmt::format("faults: [{{link: [node0/gpu0, node0/gpu1], speed: {}}}]", speed)));
  };
  CHECK(slowed(0.5) == Approx(416));
  // Six rings avoid it.
  CHECK(slowed(0.01) == Approx(384));
}

TEST_CASE("rings across mesh nodes fill the NICs") {
  // Eight paths of seven hops take each of the 56 links once, so the NICs' 400 GB/s bind.
  const std::string pxn = GENERATE("{pxn: true}", "{pxn: false}");
  for (const int nodes : {2, 3, 4}) CHECK(bus_rate(meshes(8 * nodes), pxn) == Approx(400));
  // With faster NICs the paths do, at 64 GB/s each.
  CHECK(bus_rate(meshes(16, "nic_bandwidth: 100GB/s"), pxn) == Approx(512));
  for (int nics = 1; nics < 8; ++nics) {
    CAPTURE(pxn, nics);
    CHECK(bus_rate(meshes(16, fmt::format("nics_per_node: {}", nics)), pxn) == Approx(50 * nics));
  }
  // A link between two GPUs carries one path each way.
  test::Bench pairs(meshes(16), pxn);
  pairs.world = pairs.planner.open("pairs", {0, 1, 8, 9});
  CHECK(bus_rate(pairs) == Approx(100));
}

TEST_CASE("rings across an odd number of mesh nodes keep to separate rails") {
  // 32 relayed rings put at most five on a link: 32 / 5 x 64 GB/s is more than the NICs carry.
  CHECK(bus_rate(meshes(24, "fabric: {kind: rail_only}")) == Approx(400));
}

TEST_CASE("a hierarchical all-reduce follows the rings of each mesh") {
  // Twice 7/8 of 8 GB at 448 GB/s, and twice half of each GPU's 1 GB at 50 GB/s.
  test::Bench bench(meshes(16));
  CHECK(plan_large(bench, Operation::all_reduce, "hierarchical").time_alone().seconds() ==
        Approx(14.0 / 448 + 1.0 / 50));
}

TEST_CASE("without NVLink no GPU sends by another's NIC") {
  const std::string cluster = switched_nodes(16, "nvlink: none, pcie_bandwidth: 50GB/s");
  // A ring enters and leaves each GPU once, by its one PCIe link.
  CHECK(bus_rate(cluster) == Approx(50));
  // So do 15 of the 16 parts of an all-to-all.
  test::Bench bench(cluster);
  CHECK(plan_large(bench, Operation::alltoall, "direct").time_alone().seconds() ==
        Approx(7.5 / 50));
}

TEST_CASE("without NVLink a ring comes through the host to every GPU but its first") {
  // Each GPU has a PCIe switch and a NIC, and one ring of eight starts at it. The other seven share
  // its 50 GB/s link from the host.
  CHECK(bus_rate(switched_nodes(32, "nvlink: none")) == Approx(50.0 * 8 / 7));
}

TEST_CASE("a ring has the lesser of NVLink and all the NICs") {
  const int gpus = GENERATE(4, 8);
  const std::string pxn = GENERATE("{pxn: true}", "{pxn: false}");
  for (int nics = 1; nics <= 16; ++nics) {
    CAPTURE(gpus, nics, pxn);
    const auto with_nics = [&](int rate) {
      return bus_rate(fmt::format("{{preset: ideal, gpus: {}, gpus_per_node: {}, "
                                  "nics_per_node: {}, nic_bandwidth: {}GB/s}}",
                                  4 * gpus, gpus, nics, rate),
                      pxn);
    };
    CHECK(with_nics(25) == Approx(25 * nics));
    // A GPU sends on NVLink for every ring but those that leave by its own NICs.
    CHECK(with_nics(50) >= std::min(50 * nics, 500) * 0.9999);
    CHECK(with_nics(50) <= std::min(50.0 * nics, 500.0 * gpus / (gpus - 1)) * 1.0001);
  }
}

TEST_CASE("sends use every NIC, and wait for those that serve the most GPUs") {
  // NCCL gives a GPU the same NICs on every channel unless it has several to itself
  // (ncclTopoGetLocalNet), so with five, six or seven NICs some serve two GPUs, as with four.
  for (int nics = 1; nics <= 16; ++nics) {
    CAPTURE(nics);
    test::Bench bench(switched_nodes(64, fmt::format("nics_per_node: {}", nics)));
    const Load load = plan_large(bench, Operation::alltoall, "direct");
    const auto weights = weights_of(load);
    for (int nic = 0; nic < nics; ++nic) CHECK(weights.contains(bench.fabric.uplink(nic)));
    // A GPU sends 7 of its 8 GB to other nodes.
    const double gpus_on_a_nic = nics <= 8 ? std::ceil(8.0 / nics) : 1 / std::floor(nics / 8.0);
    CHECK(load.time_alone().seconds() == Approx(7 * gpus_on_a_nic / 50));
  }
}

TEST_CASE("more NICs are never slower") {
  const std::string wiring = GENERATE("switch", "mesh", "none");
  const std::string pxn = GENERATE("{pxn: true}", "{pxn: false}");
  const int gpus = GENERATE(4, 8);
  std::map<std::pair<Operation, std::string>, double> last;
  for (int nics = 1; nics <= 16; ++nics) {
    // More NICs come with more PCIe switches, so the host between them must not be what binds.
    test::Bench bench(fmt::format("{{preset: ideal, gpus: {}, gpus_per_node: {}, nvlink: {}, "
                                  "nics_per_node: {}, nic_bandwidth: 20GB/s, "
                                  "pcie_bandwidth: 1TB/s, host_bandwidth: 1TB/s}}",
                                  4 * gpus, gpus, wiring, nics),
                      pxn);
    for (const char* name : {"ring", "tree", "hierarchical", "direct"}) {
      for (std::size_t index = 0; index < operation_names.size(); ++index) {
        const auto operation = static_cast<Operation>(index);
        if (!find_algorithm(name)->implements(operation)) continue;
        CAPTURE(wiring, pxn, gpus, nics, name, to_string(operation));
        const double time = plan_large(bench, operation, name).time_alone().seconds();
        double& before = last.try_emplace({operation, name}, time).first->second;
        CHECK(time <= before * 1.0001);
        before = time;
      }
    }
  }
}

TEST_CASE("a ring has the NICs of the node that has fewest for it") {
  const std::string pxn = GENERATE("{pxn: true}", "{pxn: false}");
  for (int part = 1; part < 8; ++part) {
    CAPTURE(pxn, part);
    CHECK(bus_rate(switched_nodes(24 + part, ""), pxn) == Approx(50 * part));
    CHECK(bus_rate(meshes(24 + part), pxn) == Approx(50 * part));
  }
  for (const int dead : {0, 3, 7}) {
    CAPTURE(pxn, dead);
    const std::string fault = fmt::format("faults: [{{nic: {}, speed: 0}}]", dead);
    CHECK(bus_rate(switched_nodes(32, fault), pxn) == Approx(350));
    CHECK(bus_rate(meshes(32, fault), pxn) == Approx(350));
    CHECK(bus_rate(switched_nodes(32, "nics_per_node: 16, nic_bandwidth: 25GB/s, " + fault), pxn) ==
          Approx(375));
  }
}

TEST_CASE("GPUs under one PCIe switch divide NICs that do not divide them") {
  // Four GPUs and three NICs of 50 GB/s, every link to the switch being as fast.
  std::string links = "{from: pcie0, to: host0, bandwidth: 50GB/s}";
  for (const char* part : {"gpu0", "gpu1", "gpu2", "gpu3", "nic0", "nic1", "nic2"}) {
    links += fmt::format(", {{from: pcie0, to: {}, bandwidth: 50GB/s}}", part);
  }
  CHECK(bus_rate("{preset: ideal, gpus: 8, gpus_per_node: 4, nics_per_node: 3, node_links: [" +
                 links + "]}") == Approx(150));
}

}  // namespace weft::collectives
