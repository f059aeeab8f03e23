// GPUs that reach each other over PCIe: through switches, host bridges and sockets.

#include <fmt/core.h>

#include "collectives/algorithms/registry.hpp"
#include "core/text.hpp"
#include "test/collectives/bench.hpp"

namespace weft::collectives {
namespace {

constexpr Bytes gigabyte{1'000'000'000};

/// One node without overheads, whose PCIe links carry 20 GB/s.
std::string ideal_cards(int gpus, const std::string& more) {
  return fmt::format(
      "{{preset: ideal, gpus: {0}, gpus_per_node: {0}, nvlink: none, pcie_bandwidth: 20GB/s, "
      "host_bandwidth: 20GB/s, {1}}}",
      gpus, more);
}

/// Of one gigabyte: "50 ms on node0/gpu0 -> node0/pcie0".
std::string time_and_link(const std::string& cluster, Operation operation) {
  test::Bench bench(cluster);
  const Load load = bench.planner.plan(bench.world, {operation, gigabyte});
  return fmt::format("{:.4g} ms on {}", load.time_alone() / 1_ms,
                     bench.fabric.link_name(load.phases.front().alone.link));
}

Choice chosen_on_cards(const char* preset, int gpus, Bytes size, const char* collectives = "{}") {
  test::Bench bench(fmt::format("{{preset: {}, gpus: {}}}", preset, gpus), collectives);
  return bench.planner.choose(bench.world, {Operation::all_reduce, size});
}

}  // namespace

TEST_CASE("two GPUs behind one host bridge share it only if they go through host memory") {
  // Each sends the other 1 GB. Across their switch, each has its own link of 20 GB/s.
  CHECK_THAT(time_and_link(ideal_cards(2, "gpus_per_pcie_switch: 2"), Operation::all_reduce),
             says("50 ms on node0/gpu"));
  // Through host memory, both go up the switch's one link, and come down it again.
  CHECK(time_and_link(ideal_cards(2, "gpus_per_pcie_switch: 2, pcie_p2p: false"),
                      Operation::all_reduce) == "100 ms on node0/pcie0 -> node0/host0");
  // With a bridge each, nothing is shared again.
  CHECK_THAT(time_and_link(ideal_cards(2, "gpus_per_pcie_switch: 1"), Operation::all_reduce),
             says("50 ms"));
}

TEST_CASE("a ring crosses between sockets once each way, and an all-to-all for each pair") {
  const std::string fast = ideal_cards(8, "gpus_per_pcie_switch: 1, sockets: 2");
  const std::string slow =
      ideal_cards(8, "gpus_per_pcie_switch: 1, sockets: 2, socket_bandwidth: 10GB/s");
  // Every hop of the ring carries 1.75 GB.
  CHECK_THAT(time_and_link(fast, Operation::all_reduce), says("87.5 ms"));
  CHECK_THAT(time_and_link(slow, Operation::all_reduce), says("175 ms on node0/host"));
  // Four GPUs send 1/8 GB to each of four others: 2 GB, where a GPU's own link has 7/8 GB.
  CHECK_THAT(time_and_link(fast, Operation::alltoall), says("100 ms on node0/host"));
  CHECK_THAT(time_and_link(slow, Operation::alltoall), says("200 ms on node0/host"));
}

TEST_CASE("over PCIe NCCL opens two or four channels, and has no LL128") {
  // It counts on 20 GB/s of Gen4 and 40 of Gen5, which it splits in two; but on 22 between sockets.
  CHECK(chosen_on_cards("l40s", 4, 1_GiB).channels == 2);
  CHECK(chosen_on_cards("rtx_pro_6000", 4, 1_GiB).channels == 4);
  CHECK(chosen_on_cards("rtx_pro_6000", 8, 1_GiB).channels == 2);
  for (Bytes size = 1_KiB; size <= 1_GiB; size = size * 4) {
    CHECK(chosen_on_cards("rtx_pro_6000", 4, size).protocol != Protocol::ll128);
    CHECK(chosen_on_cards("rtx_pro_6000", 4, size, "{library: best}").protocol != Protocol::ll128);
  }
  // On two L40S it expects 6.6 + 2 x 1 us and 10 GB/s of LL, and 8.4 + 2 x 5.7 us and 20 GB/s of
  // Simple. They meet at 224 kB.
  CHECK(chosen_on_cards("l40s", 2, 220'000_B).protocol == Protocol::ll);
  CHECK(chosen_on_cards("l40s", 2, 228'000_B).protocol == Protocol::simple);
}

TEST_CASE("a channel over PCIe has a rate of its own, and a GPU one between sockets") {
  const auto moving = [](int gpus, const Collective& collective) {
    test::Bench bench(fmt::format("{{preset: l40s, gpus: {}}}", gpus),
                      "{profile: {pcie: {rate: 5GB/s, socket_rate: 1GB/s}}}");
    const LoadPhase phase = bench.planner.plan(bench.world, collective).phases.front();
    return transfer_time(phase.bytes, phase.alone.rate) / 1_ms;
  };
  // Two channels share 1.5 GB on four GPUs. On eight, a GPU sends 1.75 GB.
  CHECK(moving(4, {Operation::all_reduce, gigabyte}) == Approx(150));
  CHECK(moving(8, {Operation::all_reduce, gigabyte}) == Approx(1750));
  // A single send goes by its own way, whatever the group's.
  CHECK(moving(8, {Operation::sendrecv, gigabyte, 0, 3}) == Approx(100));
  CHECK(moving(8, {Operation::sendrecv, gigabyte, 3, 4}) == Approx(1000));
  CHECK(moving(8, {Operation::alltoall, gigabyte}) == Approx(875));
  // The further channels of two nodes gain nothing.
  CHECK(moving(16, {Operation::all_gather, gigabyte}) == Approx(937.5));
}

TEST_CASE("sockets whose bandwidth is given are not as slow as those of the preset's server") {
  const auto moving = [](const std::string& more) {
    test::Bench bench("{preset: l40s, gpus: 8" + more + "}");
    return bench.planner.plan(bench.world, {Operation::all_reduce, gigabyte}).time_alone() / 1_ms;
  };
  // A GPU sends 1.75 GB: at 1.45 GB/s, or else at some 20.
  CHECK(moving("") > 1200);
  CHECK(moving(", socket_bandwidth: 100GB/s") < 120);
}

TEST_CASE("each hop over PCIe adds its latency, and a group on NVLink pays none") {
  const auto added = [](const char* cluster) {
    const auto with = [cluster](const char* latency) {
      test::Bench bench(cluster, fmt::format("{{profile: {{pcie: {{latency: {}}}}}}}", latency));
      return bench.planner.plan(bench.world, {Operation::all_reduce, 64_B}).time_alone();
    };
    return (with("3us") - with("1us")) / 1_us;
  };
  CHECK(added("{preset: l40s, gpus: 4}") == Approx(6 * 2));  // a ring of four has six steps
  CHECK(added("{preset: gh200, gpus: 4}") == 0);
}

TEST_CASE("over PCIe an inference engine keeps its own kernels for a pair") {
  CHECK(chosen_on_cards("l40s", 2, 64_KiB, "{library: vllm}").algorithm == &algorithms::one_shot());
  CHECK(chosen_on_cards("l40s", 4, 64_KiB, "{library: vllm}").algorithm == &algorithms::ring());
}

TEST_CASE("a listed PCIe tree replaces the preset's sockets, and refuses the user's") {
  const auto listed = [](const char* more) {
    return fmt::format(
        "{{preset: l40s, gpus: 1, gpus_per_node: 1, nics_per_node: 1, {} node_links: ["
        "{{from: gpu0, to: host0, bandwidth: 8GB/s}}, {{from: gpu0, to: nic0, bandwidth: "
        "8GB/s}}]}}",
        more);
  };
  CHECK(test::Bench(listed("")).document.find("cluster")->find("sockets") == nullptr);
  CHECK_THROWS_WITH(test::Bench(listed("sockets: 2,")), says("cluster.sockets: node_links lists"));
  const test::Bench one_socket("{preset: h100, gpus: 8, socket_bandwidth: 1GB/s}");
  CHECK_THAT(join(topology::cluster_warnings(one_socket.fabric.cluster())),
             says("socket_bandwidth matters only"));
}

}  // namespace weft::collectives
