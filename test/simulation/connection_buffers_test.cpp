// Two nodes 1 ms apart. A connection moves one buffer in each round trip of 2 ms, whoever fills it.

#include <fmt/core.h>

#include "test/support/simulated.hpp"

namespace weft::simulation {
namespace {

/// In milliseconds, with buffers of 1 MiB unless `buffer` says otherwise.
double between_two_sites(std::string_view workload, std::string_view rule, std::string_view backend,
                         std::string_view buffer = "1MiB") {
  const std::string scenario = fmt::format(
      R"(
cluster:
  preset: ideal
  gpus: 2
  fabric:
    kind: graph
    switches: [east, west]
    links:
      - {{from: east, to: west, latency: 1ms}}
      - {{from: node0/nic0, to: east}}
      - {{from: node1/nic0, to: west}}
collectives: {{buffer_size: {}, rules: [{{{}}}]}}
workload: {{{}}}
simulation: {{backend: {}}})",
      buffer, rule, workload, backend);
  return test::simulated(scenario).step_time / 1_ms;
}

std::string two_programs(std::string_view first, std::string_view second) {
  return fmt::format(
      "kind: program, groups: {{one: 0-1, other: 0-1}}, "
      "programs: [{{ranks: 0, ops: [{}]}}, {{ranks: 1, ops: [{}]}}]",
      first, second);
}

}  // namespace

TEST_CASE("messages to one peer share its buffers, however they are cut up or tagged") {
  const std::string backend = GENERATE("flow", "analytical", "packet");
  CAPTURE(backend);
  const auto time = [&](std::string_view sends, std::string_view receives) {
    return between_two_sites(two_programs(sends, receives), "channels: 2", backend);
  };
  // Two channels move 16 MiB in 8 round trips, and the last byte takes 1 ms more.
  CHECK(time("{batch: [{send: 8MiB, to: 1}, {send: 8MiB, to: 1, tag: 1}]}",
             "{batch: [{receive: 8MiB, from: 0}, {receive: 8MiB, from: 0, tag: 1}]}") ==
        Approx(17).epsilon(0.01));
  // Messages that each fit the buffers leave 1 ms apart, so the last of 16 arrives at 16 ms.
  CHECK(time("{repeat: 16, ops: [{send: 1MiB, to: 1, buffered: true}]}",
             "{repeat: 16, ops: [{receive: 1MiB, from: 0}]}") == Approx(16).epsilon(0.01));
  // One that fills them arrives in 1 ms, but the next finds room only after 2.
  CHECK(time("{repeat: 8, ops: [{send: 2MiB, to: 1}]}",
             "{repeat: 8, ops: [{receive: 2MiB, from: 0}]}") == Approx(15).epsilon(0.01));
  // The way back has buffers of its own: 4 round trips each, side by side.
  CHECK(time("{batch: [{send: 8MiB, to: 1}, {receive: 8MiB, from: 1}]}",
             "{batch: [{send: 8MiB, to: 0}, {receive: 8MiB, from: 0}]}") ==
        Approx(9).epsilon(0.02));
}

TEST_CASE("a group's collectives share its buffers, and another group has its own") {
  const auto beside = [](std::string_view group) {
    const std::string ops = fmt::format(
        "{{broadcast: 16MiB, group: one, stream: side}}, {{broadcast: 16MiB, group: {}}}", group);
    return between_two_sites(two_programs(ops, ops), "channels: 2", "flow");
  };
  // Each needs 8 round trips.
  CHECK(beside("one") == Approx(33).epsilon(0.01));
  CHECK(beside("other") == Approx(17).epsilon(0.01));
}

TEST_CASE("a pair of an all-to-all has no more buffers than a rule gives it channels") {
  // Each rank sends 16 MiB over one channel: 16 round trips, and the last byte's way.
  CHECK(between_two_sites("kind: collective, op: alltoall, size: 32MiB", "channels: 1", "flow") ==
        Approx(33).epsilon(0.01));
}

TEST_CASE("a ring without slices waits for the wire at every slot") {
  // Each rank sends 1 MiB, in LL's slots of 32 KiB, and receives one before it sends the next.
  CHECK(between_two_sites("kind: collective, op: all_gather, size: 2MiB",
                          "algorithm: ring, protocol: ll, channels: 1",
                          "flow") == Approx(32).epsilon(0.01));
}

TEST_CASE("packets use all eight slots of a buffer that is no whole number of packets") {
  // 32 round trips, and the last byte's way. A slot holds 30.5 packets.
  CHECK(between_two_sites("kind: collective, op: sendrecv, size: 32MB", "channels: 1", "packet",
                          "1MB") == Approx(65).epsilon(0.01));
}

}  // namespace weft::simulation
