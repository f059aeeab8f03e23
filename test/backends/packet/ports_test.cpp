// Buffers, thresholds and timeouts belong to each link and path.

#include <random>

#include "core/yaml.hpp"
#include "test/backends/packet/flows.hpp"

namespace weft::backends {
namespace {

using test::incast;
using test::mtu;
using test::packet_time;
using test::run_flows;

/// Hosts 0 to 2 are at `east`, and host 3 at `west`. `trunk` has the keys of the link between the
/// two, and `far` those of host 3's.
std::string two_sites(const std::string& trunk, const std::string& packets = "",
                      const std::string& far = "") {
  return fmt::format(
      R"(gpus: 4, transport: roce, packets: {{{}}}, fabric: {{kind: graph, link_latency: 500ns,
        switches: [east, west], links: [{{from: node0/nic0, to: east}},
        {{from: node1/nic0, to: east}}, {{from: node2/nic0, to: east}},
        {{from: east, to: west, {}}}, {{from: node3/nic0, to: west, {}}}]}})",
      packets, trunk, far);
}

simulation::Result run_collective(const std::string& cluster, const std::string& workload,
                                  const std::string& collectives) {
  return test::simulated(fmt::format(
      "cluster: {{preset: ideal, {}}}\nworkload: {{kind: collective, {}}}\ncollectives: {{{}}}\n"
      "simulation: {{backend: packet}}",
      cluster, workload, collectives));
}

void check_same(const simulation::Result& a, const simulation::Result& b) {
  CHECK(a.step_time == b.step_time);
  CHECK(a.flow_finish == b.flow_finish);
  CHECK(a.events == b.events);
  CHECK(a.packets->peak_queue == b.packets->peak_queue);
  CHECK(a.packets->paused == b.packets->paused);
  CHECK(a.packets->marks == b.packets->marks);
  CHECK(a.packets->drops == b.packets->drops);
  CHECK(a.packets->timeouts == b.packets->timeouts);
}

TEST_CASE("a link that no traffic crosses changes nothing, whatever its rate and length") {
  const std::string flow_control = GENERATE("pfc", "credits", "none");
  const std::string congestion_control = GENERATE("none", "dcqcn", "window");
  const int seed = GENERATE(1, 2);
  std::mt19937 random(seed + flow_control.size() * 10 + congestion_control.size() * 100);  // NOLINT
  const auto any_link = [&random] {
    return fmt::format("bandwidth: {}MB/s, latency: {}ns", 1U << random() % 24,
                       1U << random() % 32);
  };
  const std::string packets =
      fmt::format("flow_control: {}, congestion_control: {}", flow_control, congestion_control);
  const std::string plain = two_sites("", packets);
  const std::string odd = two_sites(any_link(), packets, any_link());
  CAPTURE(odd);
  const simulation::Result flows = run_flows(plain, incast(2, 1200));
  REQUIRE(flows.packets->peak_queue > 100_KiB);
  check_same(flows, run_flows(odd, incast(2, 1200)));
  const std::string alltoall = "op: alltoall, size: 3MiB, groups: 0-2";
  check_same(run_collective(plain, alltoall, ""), run_collective(odd, alltoall, ""));
}

TEST_CASE("short links keep their own buffers beside a long one") {
  // Two links of 2 MiB feed the queue to host 0, though 20 MB more come in than can leave.
  const simulation::Result result =
      run_flows(two_sites("latency: 5ms", "congestion_control: none"), incast(2, 5000));
  CHECK(result.packets->peak_queue <= 4_MiB);
  CHECK(result.packets->peak_queue > 3_MiB);
  CHECK(result.packets->most_paused.front().amount.buffer == 2_MiB);
}

TEST_CASE("a long link runs at its rate without loss") {
  const std::string control = GENERATE("pfc", "credits", "none");
  // A round trip of 200 us holds 10 MB, five times the usual buffer. The last of 8,000 packets has
  // two more links to fill, and 101 us to fly.
  const simulation::Result result =
      run_flows(two_sites("latency: 100us", "flow_control: " + control), {{0, 3, 8000 * mtu}});
  CHECK(result.step_time == packet_time * 8002 + 101_us);
  CHECK(result.packets->pauses == 0);
  CHECK(result.packets->retransmissions == 0);
}

TEST_CASE("a long link that is stopped loses nothing, and keeps a thin one behind it busy") {
  const std::string control = GENERATE("pfc", "credits");
  // Twice a round trip of 5 MB and four packets is 10.03 MB, so the trunk has 16 MiB. The last link
  // takes five times as long over each packet, from the first one's arrival.
  const simulation::Result result =
      run_flows(two_sites("latency: 50us", "congestion_control: none, flow_control: " + control,
                          "bandwidth: 10GB/s"),
                {{0, 3, 8000 * mtu}});
  CHECK(result.step_time == packet_time * (2 + 5 * 8000) + 51_us);
  CHECK(result.packets->peak_queue <= 16_MiB);
  const auto& paused = result.packets->most_paused;
  const auto trunk = std::ranges::find(paused, "east -> west", &Share<QueueCounts>::name);
  REQUIRE(trunk != paused.end());
  CHECK(trunk->amount.buffer == 16_MiB);
}

TEST_CASE("a timeout outlasts its own path's round trip, unless it is given") {
  const auto timeouts = [](const std::string& packets) {
    return run_flows(two_sites("latency: 5ms", packets), {{0, 3, 10 * mtu}}).packets->timeouts;
  };
  CHECK(timeouts("flow_control: none") == 0);
  // The packets take 5 ms to arrive, and the sender goes back after each millisecond of that.
  CHECK(timeouts("flow_control: none, timeout: 1ms") == 5);
}

TEST_CASE("a buffer that is given holds for every link, and the link that it fails is named") {
  CHECK_THROWS_WITH(run_flows(two_sites("latency: 5ms", "buffer: 2MiB"), incast(2, 1)),
                    says("cluster.packets.buffer") && says("east -> west") && says("auto"));
  // As release 1.0.0 resolved it. Half of 2 x 5,000 packets wait, and nothing stops or marks them.
  const simulation::Result result = run_flows(
      two_sites("latency: 5ms", "buffer: 1GiB, ecn: {min: 64MiB, max: 512MiB}"), incast(2, 5000));
  CHECK(result.packets->peak_queue == Bytes(5000 * mtu));
  CHECK(result.packets->marks == 0);
}

TEST_CASE("a threshold that follows its link gives way to one that is given") {
  // The long link would start to mark at 64 MiB, and the short ones mark all above 1 MiB.
  CHECK(run_flows(two_sites("latency: 5ms", "ecn: {max: 200KiB}"), incast(2, 200)).packets->marks >
        0);
  const simulation::Result result =
      run_flows(two_sites("latency: 5ms", "flow_control: none, ecn: {min: 5MiB}"), incast(2, 1000));
  CHECK(result.packets->marks == 0);
  CHECK(result.packets->drops == 0);
}

TEST_CASE("a fault leaves a link's buffer as it was built") {
  const simulation::Result result =
      run_flows(two_sites("latency: 50us", "congestion_control: none", "bandwidth: 1GB/s") +
                    ", faults: [{link: [east, west], speed: 0.1}]",
                {{0, 3, 5000 * mtu}});
  // It is paused with 16 MiB in it, less a healthy round trip of 5 MB.
  CHECK(result.packets->peak_queue > 11_MiB);
  CHECK(result.packets->peak_queue < 12_MiB);
}

TEST_CASE("a resolved scenario leaves each link its own buffer") {
  const simulation::Scenario first = simulation::read_scenario(test::yaml(
      "cluster: {preset: ideal, " + two_sites("latency: 20us", "flow_control: none") +
      "}\nworkload: {kind: collective, op: alltoall, size: 8MiB}\nsimulation: {backend: packet}"));
  const std::string resolved = to_yaml(first.resolved);
  CHECK_THAT(resolved, says("buffer: auto") && says("timeout: auto") && says("max: auto"));
  check_same(simulation::simulate(first, {}), test::simulated(resolved));
}

TEST_CASE("a connection has no more than its buffer in the switches") {
  // Four channels send into a link of a tenth the rate, behind one with room for 16 MiB.
  const auto queue = [](const std::string& buffer) {
    return run_collective(two_sites("latency: 1us", "buffer: 16MiB, congestion_control: none",
                                    "bandwidth: 5GB/s"),
                          "op: broadcast, size: 16MiB, groups: '0,3'",
                          "rules: [{protocol: simple, channels: 4}], buffer_size: " + buffer)
        .packets->peak_queue;
  };
  CHECK(queue("1MiB") <= 4_MiB);
  CHECK(queue("1MiB") > 3_MiB);
  CHECK(queue("256KiB") <= 1_MiB);
}

TEST_CASE("packets over a long link take as many round trips as their buffers need") {
  // Each of four channels has 4 MiB to send, and 256 KiB in flight: 16 round trips of 2 ms.
  const simulation::Result result =
      run_collective(two_sites("latency: 1ms"), "op: broadcast, size: 16MiB, groups: '0,3'",
                     "rules: [{protocol: simple, channels: 4}], buffer_size: 256KiB");
  CHECK(result.step_time >= 32_ms);
  CHECK(result.step_time / result.packets->fluid_step_time == Approx(1).epsilon(0.02));
}

}  // namespace
}  // namespace weft::backends
