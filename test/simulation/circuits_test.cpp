// Cables between NICs, links that come and go, and the time that routes take to follow a failure.
#include <algorithm>
#include <numeric>
#include <random>

#include "simulation/serving/serve.hpp"
#include "simulation/serving/summary.hpp"
#include "test/support/ideal_flows.hpp"
#include "topology/fabrics/circuit_layout.hpp"

namespace weft::simulation {
namespace {

const std::string one_flow = "0,1,50000000,0\n";

TEST_CASE("NICs may be cabled to each other, and a node forwards between its own") {
  const std::string backend = GENERATE("flow", "analytical", "packet");
  const auto line = [](const std::string& faults) {
    return "gpus: 3, nics_per_node: 2, faults: [" + faults +
           R"(], fabric: {kind: graph, link_latency: 100us, links: [
      {from: node0/nic0, to: node1/nic0}, {from: node1/nic1, to: node2/nic0, bandwidth: 25GB/s}]})";
  };
  CHECK(test::flows_ms(line(""), "0,1,5000000,0\n", backend) == Approx(0.1 + 0.1).epsilon(0.01));
  CHECK(test::flows_ms(line(""), "0,2,5000000,0\n", backend) == Approx(0.2 + 0.2).epsilon(0.01));
  CHECK(test::flows_ms(line("{link: [node1/nic0, node0/nic0], speed: 0.1}"), "0,2,5000000,0\n",
                       backend) == Approx(1.2).epsilon(0.01));
  for (const std::string part : {"node: 1", "nic: node1/nic1"})
    CHECK_THROWS_WITH(test::flows_ms(line("{" + part + ", speed: 0}"), "0,2,1,0\n", backend),
                      says("cut rank"));
}

std::string switched(const std::string& circuits, const std::string& more = "") {
  return "gpus: 3, fabric: {kind: graph, switches: [{name: a, ports: 2}, b, c], " + more +
         " links: [{from: node0/nic0, to: a}, {from: node1/nic0, to: b}, {from: node2/nic0, to: "
         "c}, " +
         circuits + "]}";
}

TEST_CASE("traffic waits for its circuit, and for the time that it takes to lay") {
  const std::string later = "{from: a, to: b, until: 2ms}, {from: a, to: c, at: 2ms}";
  CHECK(test::flows_ms(switched(later, "reconfigure_time: 5ms,"), one_flow) == Approx(1));
  CHECK(test::flows_ms(switched(later, "reconfigure_time: 5ms,"), "0,2,50000000,0\n") ==
        Approx(2 + 5 + 1));
  // Each turn of 1 ms carries for 0.4 ms, so the third needs 0.2 ms. A circuit's end is no failure.
  const std::string rotor =
      "{from: a, to: b, until: 1ms, every: 2ms}, {from: a, to: c, at: 1ms, until: 2ms, every: 2ms}";
  const Result result =
      test::ideal_flows(switched(rotor, "reconfigure_time: 600us, reroute_time: 1s,"), one_flow);
  CHECK(result.step_time / 1_ms == Approx(4 + 0.6 + 0.2));
  CHECK(result.warnings.empty());
  CHECK_THROWS_WITH(test::flows_ms(switched(later), "0,1,500000000,0\n"),
                    says("circuit a - b is not laid"));
}

TEST_CASE("a collective whose pairs are never all joined at once is told so", "[slow]") {
  CHECK_THROWS_WITH(test::simulated(R"(
cluster:
  preset: ideal
  gpus: 3
  fabric:
    kind: graph
    switches: [a, b, c]
    links: [{from: node0/nic0, to: a}, {from: node1/nic0, to: b}, {from: node2/nic0, to: c},
            {from: a, to: b, until: 1ms, every: 2ms}, {from: a, to: c, at: 1ms, until: 2ms, every: 2ms}]
workload: {kind: collective, op: alltoall, size: 3MiB}
)"),
                    says("needs routes between all its pairs at the same time"));
}

TEST_CASE("circuits that cannot be laid are refused") {
  CHECK_THROWS_WITH(
      test::flows_ms(switched("{from: a, to: b, until: 3ms}, {from: a, to: c, at: 2ms}"), one_flow),
      says("at 2 ms this makes 3 cables on 'a'"));
  CHECK_THROWS_WITH(
      test::flows_ms(switched("{from: a, to: b, at: 1ms, until: 2ms}", "reconfigure_time: 1ms,"),
                     one_flow),
      says("not ready until 2 ms"));
  CHECK_THROWS_WITH(
      test::flows_ms(switched("{from: a, to: b}", "reconfigure_time: 1ms,"), one_flow),
      says("no link has at or until"));
}

TEST_CASE("optical ports are laid where the traffic is") {
  // Four ports of 12.5 GB/s. In a ring of any stride, two lead to the next node and two to the
  // last.
  for (const int shift : {1, 3, 7})
    CHECK(test::flows_ms("gpus: 16, fabric: {kind: optical}", test::shifted_flows(16, shift)) ==
          Approx(2));
  // With three times the bytes on one ring as on another, eight ports make three circuits and one.
  const std::string heavy = test::shifted_flows(17, 1);
  CHECK(test::flows_ms("gpus: 17, fabric: {kind: optical, ports: 8, link_bandwidth: 5GB/s}",
                       heavy + heavy + heavy + test::shifted_flows(17, 5)) == Approx(10));
}

TEST_CASE("any layout of circuits keeps to its ports and joins all the routers") {
  std::mt19937 random(3);  // NOLINT(cert-msc51-cpp): the test must repeat
  for (int trial = 0; trial < 300; ++trial) {
    const int routers = 2 + static_cast<int>(random() % 14);
    const int ports = 2 + static_cast<int>(random() % 6);
    std::map<topology::RouterPair, double> bytes;
    for (auto pairs = random() % 30; pairs > 0; --pairs) {
      const int a = static_cast<int>(random() % (routers - 1));
      bytes[{a, a + 1 + random() % (routers - 1 - a)}] = 1 + static_cast<double>(random() % 100);
    }
    CAPTURE(trial, routers, ports);
    for (const auto& circuits : {topology::lay_evenly(routers, ports),
                                 topology::lay_for_traffic(routers, ports, bytes, 1 + trial % 3)}) {
      std::vector<int> used(routers);
      std::vector<int> island(routers);
      std::iota(island.begin(), island.end(), 0);
      for (const auto& [pair, count] : circuits) {
        CHECK(pair.first < pair.second);
        used[pair.first] += count;
        used[pair.second] += count;
        std::ranges::replace(island, int{island[pair.first]}, int{island[pair.second]});
      }
      CHECK(std::ranges::max(used) <= ports);
      CHECK(std::ranges::count(island, island[0]) == routers);
    }
  }
}

std::string two_leaves_each(const std::string& fault, const std::string& reroute) {
  return fmt::format("gpus: 4, faults: [{}], fabric: {{leaves_per_nic: 2, reroute_time: {}}}",
                     fault, reroute);
}

TEST_CASE("a NIC with two leaves survives the loss of one, once its routes have followed") {
  const std::string backend = GENERATE("flow", "analytical", "packet");
  const auto ms = [&](const std::string& times, const std::string& reroute) {
    return test::flows_ms(two_leaves_each("{switch: leaf0, speed: 0" + times + "}", reroute),
                          "0,1,5000000,0\n", backend);
  };
  // Half is sent by 50 us, and the rest goes at half the rate.
  CHECK(ms(", at: 50us", "0") == Approx(0.05 + 0.1).epsilon(0.01));
  CHECK(ms(", at: 50us", "2ms") == Approx(0.05 + 2 + 0.1).epsilon(0.01));
  // A leaf that returns sooner ends the wait, and one that was dead from the start causes none.
  CHECK(ms(", at: 50us, until: 1ms", "2ms") == Approx(1 + 0.05).epsilon(0.01));
  CHECK(ms("", "2ms") == Approx(0.2).epsilon(0.01));
  // One death in two spells is noticed once.
  CHECK(ms(", at: 50us, until: 1ms}, {switch: leaf0, speed: 0, at: 1ms", "2ms") ==
        Approx(0.05 + 2 + 0.1).epsilon(0.01));
}

TEST_CASE("only traffic on a dead path waits, whenever it starts") {
  const Result result =
      test::ideal_flows(two_leaves_each("{link: [node0/nic0, leaf0], speed: 0, at: 1ms}", "10ms"),
                        "0,1,50000000,0.004\n2,3,50000000,0.004\n0,1,50000000,0.020\n");
  CHECK(result.flow_finish == std::vector{11_ms + 2_ms, 5_ms, 22_ms});
  // Without a second leaf there is no way round.
  CHECK_THROWS_WITH(
      test::flows_ms("gpus: 2, faults: [{nic: 0, speed: 0, at: 1us}], fabric: {reroute_time: 1s}",
                     one_flow),
      says("faults cut rank 0"));
}

TEST_CASE("a replica stands still while its routes lead into a dead link") {
  const auto duration = [](const std::string& reroute) {
    const Scenario scenario = read_scenario(
        test::yaml("cluster: {preset: ideal, " +
                   two_leaves_each("{switch: leaf0, speed: 0, at: 1ms}", reroute) + R"(}
workload:
  kind: serving
  model: {preset: llama3-8b, layers: 4}
  parallel: {tp: 4}
  requests: {count: 1, concurrency: 1, input: 256, output: 64})"));
    return summarise(*scenario.workload.serving, serve(scenario, RunOptions())).duration / 1_ms;
  };
  CHECK(duration("1s") == Approx(duration("0") + 1000).margin(1));
}

}  // namespace
}  // namespace weft::simulation
