#include <algorithm>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "test/backends/packet/flows.hpp"
#include "test/backends/recording.hpp"

namespace weft::backends {
namespace {

using test::Flow;
using test::incast;
using test::mtu;
using test::packet_time;
using test::run_flows;

TEST_CASE("every link stores a packet before it forwards it") {
  const std::string cluster = "gpus: 64, fabric: {link_latency: 1us}, packets: {header: 104}";
  // Three packets of 4,200 bytes leave in 3 x 84 ns; the last has three more links to fill, and
  // four to fly over.
  const simulation::Result far = run_flows(cluster, {{0, 32, 3 * mtu}});
  CHECK(far.step_time == 6 * 84_ns + 4_us);
  CHECK(far.packets->sent == 3);
  CHECK(far.packets->hops == 12);
  // The rest of 5,096 bytes is a packet of 1,104, which catches the first up at the switch.
  CHECK(run_flows(cluster, {{0, 1, mtu + 1000}}).step_time ==
        2 * 84_ns + Time::from_picoseconds(22'080) + 2_us);
}

TEST_CASE("an incast finishes at line rate, without loss, under credits or PFC") {
  const std::string control = GENERATE("credits", "pfc");
  const simulation::Result result = run_flows(
      fmt::format("gpus: 9, fabric: {{link_latency: 1us}}, packets: {{flow_control: {}}}", control),
      incast(8, 1000));
  // The last link is busy from the first packet's arrival to the last one's departure.
  CHECK(result.step_time == packet_time * 8001 + 2_us);
  CHECK(result.packets->sent == 8000);
  CHECK(result.packets->drops == 0);
  CHECK(result.packets->pauses > 0);
  // Each sender fills its 256 KiB of the buffer, but for the 100 kB of a round trip.
  CHECK(result.packets->peak_queue <= 8 * 256_KiB);
  CHECK(result.packets->peak_queue > 8 * 140_KiB);
  CHECK(result.packets->deepest.front().name == "leaf0 -> node0/nic0");
}

TEST_CASE("the smallest buffer that is accepted loses nothing, and the next is refused") {
  // A round trip of 2 us holds 100,000 bytes, and four packets are 16,384.
  const auto cluster = [](int buffer) {
    return fmt::format(
        "gpus: 9, fabric: {{link_latency: 1us}}, packets: {{flow_control: pfc, buffer: {}}}",
        buffer);
  };
  const simulation::Result result = run_flows(cluster(116'384), incast(8, 200));
  CHECK(result.packets->sent == 1600);
  CHECK(result.packets->peak_queue <= 8 * 116'384_B);
  CHECK_THROWS_WITH(
      run_flows(cluster(116'383), incast(8, 200)),
      says("test.yaml:1: cluster.packets.buffer") && says("headroom") && says("116384"));
}

TEST_CASE("marking thresholds are for each cable") {
  // 200 packets come in twice as fast as they leave, so the queue reaches about 400 KiB.
  const auto marks = [](const std::string& trunk) {
    const std::string cluster = fmt::format(
        R"(gpus: 3, transport: roce, packets: {{ecn: {{min: 200KiB, max: 200KiB}}}},
        fabric: {{kind: graph, switches: [a, b], links: [{{from: node1/nic0, to: a}},
          {{from: node2/nic0, to: a}}, {{from: a, to: b, {}}}, {{from: node0/nic0, to: b}}]}})",
        trunk);
    return run_flows(cluster, incast(2, 100)).packets->marks;
  };
  CHECK(marks("cables: 1, bandwidth: 50GB/s") > 0);
  CHECK(marks("cables: 4, bandwidth: 12.5GB/s") == 0);
}

TEST_CASE("flow times are given as percentiles") {
  std::vector<Flow> flows;  // each alone on its links, and one packet longer than the last
  for (int host = 0; host < 20; ++host) flows.push_back({host, (host + 1) % 20, (host + 1) * mtu});
  const PacketResult packets = *run_flows("gpus: 20", flows).packets;
  CHECK(packets.flows == 20);
  CHECK(packets.flow_time.p50 == packet_time * 11);
  CHECK(packets.flow_time.p90 == packet_time * 19);
  CHECK(packets.flow_time.p99 == packet_time * 21);
}

TEST_CASE("a flow that meets no other has no slowdown, headers and hops included") {
  const simulation::Result result =
      run_flows("gpus: 64, fabric: {link_latency: 1us}, packets: {header: 104}",
                {{0, 32, 100}, {1, 2, mtu + 1000}, {40, 8, 100 * mtu}});
  REQUIRE(result.slowdown_by_size.size() == 3);
  for (const Slowdown& size : result.slowdown_by_size) CHECK(size.max == Approx(1));
}

TEST_CASE("a link's bytes are those that its packets took, not those of the plan") {
  // Sprayed blindly, a quarter of the bytes take each cable. A plan gives a slow one a sixth.
  double on_slow = 0;
  run_flows(
      "gpus: 16, transport: uec, fabric: {ports_per_leaf: 4, radix: 8}, packets: {load_balancing: "
      "spray}, "
      "faults: [{link: [leaf0, spine0], speed: 0.5}]",
      {{0, 15, 4096 * mtu}}, "packet", {.on_link = [&](const LinkResult& link) {
        if (link.name() == "leaf0 -> spine0") on_slow = link.bytes / link.cables;
      }});
  CHECK(on_slow / (4096 * mtu) == Approx(0.25).epsilon(0.2));
}

TEST_CASE("hashed routes collide as they do for fluids, and adaptive ones do not") {
  std::vector<Flow> flows;
  for (int host = 0; host < 32; ++host) flows.push_back({host, host + 32, 1024 * mtu});
  const simulation::Result fluids = run_flows("gpus: 64, fabric: {routing: ecmp}", flows, "flow");
  const simulation::Result hashed = run_flows("gpus: 64, fabric: {routing: ecmp}", flows);
  REQUIRE(fluids.step_time >= packet_time * 2048);
  for (std::size_t i = 0; i < flows.size(); ++i) {
    CHECK(hashed.flow_finish[i] / fluids.flow_finish[i] == Approx(1).epsilon(0.01));
  }
  CHECK(run_flows("gpus: 64", flows).step_time / (packet_time * 1024) == Approx(1).epsilon(0.02));
}

TEST_CASE("adaptive routing steers packets away from a queue") {
  // Host 0 can reach host 2 over either of two cables, but host 1 has only the upper one, and fills
  // it. An even split, as fluids take it, leaves each 2/3 of the rate.
  const std::string cluster = R"(gpus: 4, fabric: {kind: graph, switches: [a, b, upper, lower, c],
    links: [{from: node0/nic0, to: a}, {from: a, to: upper}, {from: a, to: lower},
            {from: node1/nic0, to: b}, {from: b, to: upper}, {from: upper, to: c},
            {from: lower, to: c}, {from: node2/nic0, to: c}, {from: node3/nic0, to: c}]})";
  const std::vector<Flow> flows{{0, 2, 4000 * mtu}, {1, 3, 4000 * mtu}};
  CHECK(run_flows(cluster, flows, "flow").flow_finish[0] / (packet_time * 4000) == Approx(1.5));
  CHECK(run_flows(cluster, flows).flow_finish[0] / (packet_time * 4000) < 1.05);
}

TEST_CASE("a cycle of paused links is named, and lanes break it") {
  std::vector<Flow> flows;  // each two steps round a ring of five
  for (int host = 0; host < 5; ++host) flows.push_back({host, (host + 2) % 5, 1000 * mtu});
  const auto ring = [](const std::string& packets) {
    return "gpus: 5, fabric: {kind: torus, dimensions: [5]}, packets: {" + packets + "}";
  };
  CHECK_THROWS_WITH(run_flows(ring("flow_control: pfc"), flows),
                    says("PFC deadlock") &&
                        says("router0 -> router1 -> router2 -> router3 -> router4 -> router0"));
  CHECK_THROWS_AS(run_flows(ring("lanes: 1"), flows), RunError);
  // Two flows share each link.
  for (const char* packets : {"flow_control: pfc, lanes: 3", ""}) {
    CHECK(run_flows(ring(packets), flows).step_time / (packet_time * 2000) ==
          Approx(1).epsilon(0.01));
  }
}

TEST_CASE("a fault during the run slows what is left") {
  // Half of 50 MB has gone after 0.5 ms, and the rest goes at half the rate.
  const simulation::Result result =
      run_flows("gpus: 2, faults: [{nic: 1, speed: 0.5, at: 500us}]", {{0, 1, 50'000'000}});
  CHECK(result.step_time / 1500_us == Approx(1).epsilon(0.001));
}

TEST_CASE("the network holds the packets in flight, however many are sent") {
  const auto held = [](std::int64_t packets) {
    return run_flows("gpus: 5", incast(4, packets)).packets->most_held;
  };
  // Four buffers of 64 packets, and the few on the wires.
  CHECK(held(1000) <= 4 * 64 + 8);
  CHECK(held(20'000) == held(1000));
}

TEST_CASE("a trace counts queues, pauses and marks, and changes nothing") {
  const std::string cluster =
      "gpus: 5, transport: roce, packets: {buffer: 256KiB, dcqcn: {preset: paper}}";
  test::Recording trace;
  const simulation::Result traced =
      run_flows(cluster, incast(4, 2000), "packet", {.timeline = &trace});
  const simulation::Result plain = run_flows(cluster, incast(4, 2000));
  CHECK(traced.flow_finish == plain.flow_finish);
  CHECK(traced.events == plain.events);

  const auto most = [&trace](const std::string& counter) {
    const auto& samples = trace.samples.at("Switch queues/" + counter);
    return std::llround(std::ranges::max(samples, {}, &std::pair<Time, double>::second).second);
  };
  REQUIRE(plain.packets->pauses > 0);
  REQUIRE(plain.packets->marks > 0);
  CHECK(most("deepest queue (bytes)") == plain.packets->peak_queue.count());
  CHECK(most("leaf0 -> node0/nic0 (bytes)") == plain.packets->peak_queue.count());
  CHECK(most("pauses so far") == plain.packets->pauses);
  CHECK(most("marks so far") == plain.packets->marks);
  CHECK(trace.samples.at("Switch queues/deepest queue (bytes)").back().second == 0);
  CHECK(trace.ordered);
  // The page's curve has fewer points, but the same peak.
  const PacketHistory& history = traced.packets->history;
  CHECK(std::ranges::max(history.queues.front().amount) == plain.packets->peak_queue.real());
  CHECK(history.interval * std::ssize(history.queues.front().amount) / traced.step_time ==
        Approx(1).epsilon(0.02));
  CHECK(history.rates.size() == 4);
}

TEST_CASE("settings that are wrong are refused, and those without effect are pointed out") {
  const auto with = [](const std::string& packets, const std::string& backend = "packet") {
    return join(
        run_flows("gpus: 2, transport: roce, packets: {" + packets + "}", incast(1, 10), backend)
            .warnings);
  };
  CHECK_THROWS_WITH(with("ecn: {min: 200KiB, max: 100KiB}"),
                    says("test.yaml:1: cluster.packets.ecn") && says("out of order"));
  CHECK_THROWS_WITH(with("flow_control: none, buffer: 1MiB, ecn: {max: 2MiB}"),
                    says("out of order"));
  CHECK_THROWS_WITH(with("congestion_control: timely"), says("dcqcn, window"));
  CHECK_THROWS_WITH(with("dcqcn: {gian: 1}", "flow"), says("did you mean 'gain'"));
  CHECK_THROWS_WITH(with("mtu: 0"), says("cluster.packets.mtu"));

  CHECK_THAT(with(""), says("congestion control had no effect"));
  CHECK_THAT(with("window: {gain: 0.5}"), says("no effect with congestion_control: dcqcn"));
  CHECK_THAT(with("base_round_trip: 1ms"), says("base_round_trip: it has no effect"));
  CHECK_THAT(with("mtu: 1KiB", "flow"), says("matters only to --backend packet"));
  CHECK(run_flows("gpus: 3, transport: roce", incast(2, 2000)).warnings.empty());
}

TEST_CASE("a long run says so before it starts") {
  const simulation::RunOptions options{
      .on_early_warning = [](const std::string& warning) { throw RunError(warning); }};
  CHECK_THROWS_WITH(run_flows("gpus: 2", incast(1, 1'000'000'000), "packet", options),
                    says("about 1,000 million packets") && says("--backend flow"));
  CHECK_THROWS_AS(run_flows("gpus: 2", incast(1, 2'000'000'000'000)), InputError);
}

}  // namespace
}  // namespace weft::backends
