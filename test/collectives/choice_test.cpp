// What the library picks, and what rules and profiles do to that.

#include <fmt/core.h>

#include "core/text.hpp"
#include "core/yaml.hpp"
#include "test/collectives/bench.hpp"

namespace weft::collectives {
namespace {

const std::string h100_node = "{preset: h100, gpus: 8}";

std::string chosen(test::Bench& bench, const Collective& collective) {
  const Choice choice = bench.planner.choose(bench.world, collective);
  return fmt::format("{} {} {}", choice.algorithm->name(), to_string(choice.protocol),
                     choice.channels);
}

Time time_of(const std::string& cluster, const std::string& collectives, const Collective& call) {
  test::Bench bench(cluster, collectives);
  return bench.planner.plan(bench.world, call).time_alone();
}

}  // namespace

TEST_CASE("NCCL switches where its own estimates cross") {
  test::Bench bench(h100_node);
  // All-gather: LL is 10.8 us + S / 161 GB/s, LL128 27.3 + S / 378.5, and Simple 32.2 + S / 411.4.
  // They cross at 4.63 MB and 23.2 MB.
  CHECK(chosen(bench, {Operation::all_gather, Bytes(4'600'000)}) == "ring ll 24");
  CHECK(chosen(bench, {Operation::all_gather, Bytes(4'700'000)}) == "ring ll128 24");
  CHECK(chosen(bench, {Operation::all_gather, Bytes(23'000'000)}) == "ring ll128 24");
  CHECK(chosen(bench, {Operation::all_gather, Bytes(23'400'000)}) == "ring simple 24");
  // Under LL each channel wants 4 KiB for each of the 8 ranks.
  CHECK(chosen(bench, {Operation::all_gather, 96_KiB}) == "ring ll 3");

  // NVLS has one path for each GPU, so four are too few to beat the ring.
  CHECK(chosen(bench, {Operation::all_reduce, 1_GiB}) == "nvls simple 16");
  test::Bench four("{preset: h100, gpus: 4}");
  CHECK(chosen(four, {Operation::all_reduce, 1_GiB}) == "ring simple 24");
}

TEST_CASE("across nodes NCCL uses trees for latency, and PAT with one GPU in each") {
  test::Bench many("{preset: a100, gpus: 256}");
  CHECK(chosen(many, {Operation::all_reduce, 1_KiB}) == "tree ll 1");
  CHECK(chosen(many, {Operation::all_reduce, 8_GiB}) == "ring simple 16");
  test::Bench thin("{preset: h100, gpus: 32, gpus_per_node: 1}");
  CHECK(chosen(thin, {Operation::reduce_scatter, 1_MiB}) == "pat simple 4");
  test::Bench rack("{preset: gb200, gpus: 72}");  // one domain, of 18 nodes
  CHECK(chosen(rack, {Operation::all_reduce, 1_GiB}) == "nvls simple 24");
}

TEST_CASE("a remote peer gets fewer channels as the group grows") {
  // Four fill a 400 Gb/s NIC. Of the 16 channels, each holds eight peers.
  test::Bench small("{preset: h100, gpus: 16}");
  test::Bench large("{preset: h100, gpus: 80}");
  small.world.team.batch_sends();
  large.world.team.batch_sends();
  CHECK(chosen(small, {Operation::sendrecv, 1_GiB}) == "direct simple 4");
  CHECK(chosen(large, {Operation::sendrecv, 1_GiB}) == "direct simple 1");
  CHECK(chosen(large, {Operation::sendrecv, 1_GiB, 0, 8}) == "direct simple 4");
  // Only a connection inside a node has a buffer for LL.
  CHECK(chosen(large, {Operation::sendrecv, 16_KiB, 0, 1}) == "direct ll 1");
  CHECK(chosen(large, {Operation::sendrecv, 16_KiB, 0, 8}) == "direct simple 1");
}

TEST_CASE("TensorRT-LLM 1.0 runs small all-reduces itself, and leaves the rest to NCCL") {
  test::Bench pair("{preset: h200, gpus: 2}", "{library: trtllm-1.0}");
  CHECK(chosen(pair, {Operation::all_reduce, 1_MiB}) == "one_shot simple 1");
  CHECK(chosen(pair, {Operation::all_reduce, 8_MiB}) == "two_shot simple 1");
  CHECK(chosen(pair, {Operation::all_reduce, 16_MiB}) == "ring simple 24");
  CHECK(chosen(pair, {Operation::all_gather, 8_B}) == "ring ll 1");
  test::Bench two_nodes("{preset: h200, gpus: 16}", "{library: trtllm-1.0}");
  CHECK(chosen(two_nodes, {Operation::all_reduce, 8_B}) == "tree ll 1");
}

TEST_CASE("the first rule that matches decides") {
  test::Bench bench(h100_node, R"({rules: [
      {group: other, algorithm: one_shot},
      {op: all_reduce, min_size: 1MiB, max_size: 2MiB, algorithm: tree, protocol: ll, channels: 5},
      {protocol: ll128}]})");
  CHECK(chosen(bench, {Operation::all_reduce, 2_MiB}) == "tree ll 5");
  CHECK(chosen(bench, {Operation::all_reduce, 1_GiB}) == "ring ll128 24");
  CHECK(chosen(bench, {Operation::alltoall, 1_GiB}) == "direct simple 32");  // it has no LL128
  CHECK_THAT(join(bench.planner.warnings()), says("rules.0: this rule matched no collective"));
}

TEST_CASE("an algorithm that cannot run is refused, not swapped") {
  const auto force = [](const std::string& cluster, const std::string& rule) {
    return time_of(cluster, "{rules: [{op: all_reduce, " + rule + "}]}", {});
  };
  CHECK_THROWS_WITH(force("{preset: a100, gpus: 8}", "algorithm: nvls"),
                    says("a100 has no NVSwitch that can reduce. Valid here: ring, tree"));
  CHECK_THROWS_WITH(force("{preset: h100, gpus: 16}", "algorithm: collnet"), says("fabric.sharp"));
  CHECK_THROWS_WITH(force("{preset: h100, gpus: 16}", "algorithm: one_shot"), says("one NVLink"));
  CHECK_THROWS_WITH(force(h100_node, "algorithm: nvls, protocol: ll"), says("no ll protocol"));
  CHECK_THROWS_WITH(force(h100_node, "algorithm: pat"), says("does not implement"));
}

TEST_CASE("each transport has its own latency") {
  const auto over = [](const std::string& transport, const std::string& collectives = "{}") {
    return time_of("{preset: h100, gpus: 16, transport: " + transport + "}", collectives,
                   {.size = 1_B});
  };
  CHECK(over("efa") > over("infiniband") + 20_us);
  // A tree on two nodes crosses the network once each way.
  CHECK(over("roce", "{profile: {roce: {latency: 13us}}}") ==
        over("roce", "{profile: {roce: {latency: 10us}}}") + 6_us);
  CHECK_THROWS_WITH(over("roce", "{profile: {efa: {latncy: 1us}}}"), says("efa.latncy"));
}

TEST_CASE("a plan beyond the calibrated range draws one warning") {
  test::Bench bench("{preset: h100, gpus: 16}", "{profile: {calibrated: {ranks: 8, size: 1GiB}}}");
  bench.planner.plan(bench.world, {Operation::sendrecv, 1_GiB, 0, 9});
  CHECK_FALSE(bench.planner.beyond_calibration());
  bench.planner.plan(bench.world, {Operation::all_reduce, 2_GiB});
  bench.planner.plan(bench.world, {Operation::all_reduce, 4_GiB});
  CHECK(bench.planner.beyond_calibration() ==
        "collective times are extrapolated to 16 ranks (calibrated up to 8) and 4 GiB (calibrated "
        "up to 1 GiB)");
}

TEST_CASE("every preset's resolved profile stands alone, for every library and transport") {
  for (const std::string& preset : topology::cluster_presets().names()) {
    for (std::size_t i = 0; i < library_names.size(); ++i) {
      if (library_names.at(i) == "rccl" && vendors_library(preset) != Library::rccl) continue;
      const std::string cluster =
          fmt::format("{{preset: {}, gpus: 80, transport: {}}}", preset,
                      topology::transport_names.at(i % topology::transport_names.size()));
      test::Bench first(cluster, fmt::format("{{library: {}}}", library_names.at(i)));
      Value resolved = test::yaml(to_yaml(*first.document.find("collectives")));
      // Read on another preset, nothing may come from that one.
      topology::Cluster other = first.fabric.cluster();
      other.preset = preset == "ideal" ? "a100" : "ideal";
      const CollectiveSettings settings = read_collective_settings(Field(resolved), other);
      Planner second(first.fabric, settings);
      const Collective all_reduce{Operation::all_reduce, 32_MiB};
      CHECK(second.plan(first.world, all_reduce).time_alone() ==
            first.planner.plan(first.world, all_reduce).time_alone());
    }
  }
}

}  // namespace weft::collectives
